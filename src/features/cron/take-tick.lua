--#include entry.lua

-- Returns whether this is the first offer of a tick that is wanted.
local function take_tick(key, tick)
  local cursor, paused = unpack(redis.call("HMGET", key, "cursor", "paused"))
  if not cursor or paused or tick <= tonumber(cursor) then
    return false
  end
  redis.call("HSET", key, "cursor", tick, "lastTick", tick)
  redis.call("HINCRBY", key, "ticks", 1)
  return true
end
