#!lua flags=allow-oom
-- Notes that a server is up without some entries. Takes its identity, and their names.
--#include presence.lua

local identity = ARGV[1]

for at = 2, #ARGV do
  local key = cron_key(ARGV[at])
  if redis.call("EXISTS", key) == 1 and not is_up(redis.call("HGET", key, "lackedBy")) then
    redis.call("HSETNX", key, "lackedSince", math.floor(now))
    redis.call("HSET", key, "lackedBy", identity)
    keep_cron(ARGV[at])
  end
end
