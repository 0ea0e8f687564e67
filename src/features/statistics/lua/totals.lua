#!lua flags=no-writes
-- Returns JSON: the time, the counters, the sizes of the sets, and how many jobs of each queue are at gates.
--#include keys.lua

-- Another program may have broken a counter.
local function number(...)
  return tonumber(redis.pcall(...)) or 0
end

return cjson.encode({
  at = math.floor(now),
  processed = number("GET", prefix .. "stat:processed"),
  failed = number("GET", prefix .. "stat:failed"),
  expired = number("HGET", counts_key, "expired"),
  scheduled = number("ZCARD", prefix .. "schedule"),
  retrying = number("ZCARD", prefix .. "retry"),
  dead = number("ZCARD", prefix .. "dead"),
  deaths = number("GET", own .. "deaths"),
  gated = read_numbers(gated_key),
})
