#!lua flags=allow-oom
-- Removes a slice of the dead set's oldest jobs, as far as it is over its age or size.
-- Returns how many were too old, how many more were too many, and whether there are more to remove.
--#include ../../store/lua/keys.lua
--#include ../../store/lua/clock.lua
--#include ../../store/lua/slice.lua

local MOST_JOBS = 1000

local dead, max_jobs, max_age = prefix .. "dead", tonumber(ARGV[1]), tonumber(ARGV[2])

local too_old = redis.call("ZCOUNT", dead, "-inf", seconds(now - max_age))
local excess = math.max(too_old, redis.call("ZCARD", dead) - max_jobs)
local removed = #read_slice(math.min(MOST_JOBS, excess), SLICE_BYTES, function(index)
  return redis.call("ZRANGE", dead, index, index)[1]
end)
if removed > 0 then
  redis.call("ZREMRANGEBYRANK", dead, 0, removed - 1)
end
too_old = math.min(too_old, removed)
return { too_old, removed - too_old, removed < excess }
