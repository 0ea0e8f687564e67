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

-- Lists a queue that was given jobs, for Sidekiq's tools and ours, and wakes a capsule for it.
local function announce(queue)
  redis.pcall("SADD", prefix .. "queues", queue)
  ring(queue)
end
