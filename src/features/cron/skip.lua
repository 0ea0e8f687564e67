#!lua flags=allow-oom
-- Records ticks that get no job. Takes the call's id, the entry's name, and JSON: see skips.ts.
-- Returns 1 to the first server that tells of them, which logs it.
--#include take-tick.lua
--#include ../../store/lua/receipt.lua

local key, skip = cron_key(ARGV[2]), cjson.decode(ARGV[3])

return once(ARGV[1], function()
  if skip.cause == "overlap" then
    return take_tick(key, skip.last)
  end
  local cursor, missed_up_to = unpack(redis.call("HMGET", key, "cursor", "missedUpTo"))
  if not cursor or skip.first <= (tonumber(missed_up_to) or 0) then
    return false
  end
  -- The cursor stays, for a server that was up all along and is only late with its offer.
  redis.call("HSET", key, "missedUpTo", skip.last)
  redis.call("HINCRBY", key, "missed", skip.cause == "missed" and skip.count or 0)
  return true
end)
