-- Taking jobs out of the middle of a long list takes many calls, and meanwhile the queue is split in two:
-- its oldest jobs wait in a second list, its front. The queue is the front and then the usual list, so moving
-- jobs across that seam changes no order, and a split that is never mended loses nothing.
--#include keys.lua

-- The names of the queues that may have a front. It does not exist as a rule.
local split_queues = own .. "split"

-- A front is listed as a queue of this name, so that every tool counts its jobs.
local function front_of(queue)
  return queue .. ".yardmaster-front"
end

local function queue_of(list)
  return (string.gsub(list, "%.yardmaster%-front$", ""))
end

-- Call before giving jobs to a queue's front.
local function open_front(queue)
  redis.call("SADD", split_queues, queue)
  redis.pcall("SADD", prefix .. "queues", front_of(queue))
end

-- Returns the list that has a queue's next job at its right end, and how many jobs the front has.
local function head_key(queue)
  local front = queue_key(front_of(queue))
  local size = redis.call("LLEN", front)
  return size > 0 and front or queue_key(queue), size
end
