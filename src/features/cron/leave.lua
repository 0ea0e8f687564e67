#!lua flags=allow-oom
-- Lets other servers take over from one that goes quiet. Takes its identity, and the names of its entries.
--#include presence.lua

local identity = ARGV[1]

for at = 2, #ARGV do
  attest(ARGV[at], identity)
end
for _, name in ipairs(redis.call("ZRANGE", crons_key, 0, -1)) do
  for _, role in ipairs({ "publisher", "lackedBy" }) do
    if redis.call("HGET", cron_key(name), role) == identity then
      redis.call("HDEL", cron_key(name), role)
      notify("cron " .. name)
    end
  end
end
