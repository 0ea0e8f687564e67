#!lua flags=allow-oom
-- Returns JSON: the time, and by name the fields of each cron entry.
--#include entry.lua

local entries = {}
for _, name in ipairs(redis.call("ZRANGE", crons_key, 0, -1)) do
  local fields = redis.call("HGETALL", cron_key(name))
  for i = 1, #fields, 2 do
    entries[name] = entries[name] or {}
    entries[name][fields[i]] = fields[i + 1]
  end
end
return cjson.encode({ now = math.floor(now), entries = entries })
