--#include bell.lua
--#include front.lua
--#include timers.lua

local filled_queues = {}

-- Writes a job to its next place: the "head" or "tail" of `queue`, the "retry" or "schedule" set after
-- `delay` milliseconds, or the "dead" set. Call it before removing the job from where it was.
local function place(job, where, queue, delay)
  if where == "head" or where == "tail" then
    redis.call(where == "head" and "RPUSH" or "LPUSH", where == "head" and head_key(queue) or queue_key(queue), job)
    if not filled_queues[queue] then
      filled_queues[queue] = true
      announce(queue)
    end
  elseif where == "dead" then
    redis.call("ZADD", prefix .. "dead", seconds(now), job)
    -- The size of the set stops telling once it is at its cap.
    redis.pcall("INCR", own .. "deaths")
  else
    alert_schedulers(prefix .. where, now + delay)
    redis.call("ZADD", prefix .. where, seconds(now + delay), job)
  end
end
