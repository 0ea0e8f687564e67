-- A job may wait for years, so its record goes only once the job cannot be anywhere. There is no finding one job
-- cheaply. But it was waiting at the record's first review, so it has gone when everything of that age has.
--#include record.lua
--#include ../statistics/lua/depth.lua
--#include ../../server/lua/process.lua

local RECORD_REVIEW_MS = 86400 * 1000
-- After an outage a job can fall due, and so get a new place in a queue, some time after its first review.
local PROMOTION_MS = RECORD_REVIEW_MS / 2

local oldest_waiting

-- Since when the oldest job has waited that is due and has not ended. Where that is unknown, it is since ever.
local function find_oldest_waiting()
  local oldest = redis.call("EXISTS", own .. "gated", failed_hooks) > 0 and 0 or math.huge
  local sets = { prefix .. "schedule", prefix .. "retry" }
  for _, identity in ipairs(redis.call("ZRANGE", leases, 0, -1)) do
    sets[#sets + 1] = own .. "claims:" .. identity
  end
  for _, set in ipairs(sets) do
    oldest = math.min(oldest, 1000 * (redis.call("ZRANGE", set, 0, 0, "WITHSCORES")[2] or math.huge))
  end
  for _, queue in ipairs(redis.call("SMEMBERS", prefix .. "queues")) do
    local size, wait = depth_of(queue)
    oldest = size == 0 and oldest or wait < 0 and 0 or math.min(oldest, now - wait)
  end
  return oldest
end

function hooks.expires.result(_, key)
  local state, due, reviewed = unpack(redis.call("HMGET", key, "state", "due", "reviewed"))
  if not UNFINISHED[state] then
    return false
  end
  -- A review from before the job's last move says nothing.
  reviewed = tonumber(reviewed or 0) > tonumber(due or 0) and tonumber(reviewed) or math.floor(now)
  oldest_waiting = oldest_waiting or find_oldest_waiting()
  if oldest_waiting > math.min(reviewed + PROMOTION_MS, now + 1) then
    return false
  end
  redis.call("HSET", key, "reviewed", reviewed)
  expire_at(key, now + RECORD_REVIEW_MS)
  return true
end
