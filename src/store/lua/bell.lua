--#include keys.lua

-- For a queue that nobody serves. A capsule looks at its queues before it waits.
local TOKEN_SECONDS = "60"

-- Leaves one token for one idle capsule. Sweeps find the jobs anyway, so a broken bell stops nothing.
local function ring(queue)
  local bell = own .. "bell:" .. queue
  if redis.call("EXISTS", bell) == 0 then
    redis.pcall("LPUSH", bell, "1")
    redis.call("EXPIRE", bell, TOKEN_SECONDS)
  end
end

-- The queues that Sidekiq's set refused, for a beat to list later. It does not exist as a rule.
local unlisted_queues = own .. "unlisted"

-- Lists a queue that was given jobs, for Sidekiq's tools and ours, and wakes a capsule for it.
local function announce(queue)
  if type(redis.pcall("SADD", prefix .. "queues", queue)) == "table" then
    redis.pcall("SADD", unlisted_queues, queue)
  end
  ring(queue)
end
