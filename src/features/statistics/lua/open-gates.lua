#!lua flags=allow-oom
-- Counts the jobs of a queue that their gates would let start now. It writes only to forget old starts.
-- Returns that count, the milliseconds since the first of those gates opened, and 1 if the count is an estimate.
--#include ../../gates/line.lua

local MOST_GATES, MOST_LINES = 100, 10

local queue = ARGV[1]
local open = redis.call("ZRANGE", ready_key(queue), "-inf", now, "BYSCORE", "LIMIT", 0, MOST_GATES, "WITHSCORES")

-- `found` is from `seen` of `total` things. The others may have jobs even if these have none.
local is_estimate = false
local function scaled(found, seen, total)
  if seen == total then
    return found
  end
  is_estimate = true
  return math.max(1, math.floor(found * total / seen))
end

local function startable_at(gate)
  local room, listed, jobs = room_at(gate), listed_key(gate, queue), 0
  local lines = redis.call("ZRANGE", listed, 0, MOST_LINES - 1)
  for _, line in ipairs(lines) do
    jobs = jobs + math.min(redis.call("ZCARD", line_key(line)), (room_in_line(gates_of(line))))
  end
  return jobs >= room and room or math.min(room, scaled(jobs, #lines, redis.call("ZCARD", listed)))
end

local jobs, opened = 0, nil
for i = 1, #open, 2 do
  jobs = jobs + startable_at(open[i])
  opened = opened or jobs > 0 and open[i + 1]
end
jobs = scaled(jobs, #open / 2, redis.call("ZCOUNT", ready_key(queue), "-inf", now))
return { jobs, now - (opened or open[#open] or now), is_estimate and 1 or 0 }
