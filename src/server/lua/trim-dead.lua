#!lua flags=allow-oom
-- Removes a slice of the dead set's oldest jobs, as far as it is over its age or size.
-- Returns how many were too old, and how many more were too many.
--#include ../../store/lua/keys.lua
--#include ../../store/lua/clock.lua

local MOST_JOBS = 1000

local dead, max_jobs, max_age = prefix .. "dead", tonumber(ARGV[1]), tonumber(ARGV[2])

local too_old = math.min(MOST_JOBS, redis.call("ZCOUNT", dead, "-inf", seconds(now - max_age)))
local removed = math.min(MOST_JOBS, math.max(too_old, redis.call("ZCARD", dead) - max_jobs))
if removed > 0 then
  redis.call("ZREMRANGEBYRANK", dead, 0, removed - 1)
end
return { too_old, removed - too_old }
