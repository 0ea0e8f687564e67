-- With `rerun`, a twin that comes once the job has started waits beside the lock, as "JID DUE QUEUE JSON". That
-- is its only copy, so it goes nowhere but on to be run.
--#include lock.lua
--#include ../../store/lua/place.lua

local function rerun_key(name)
  return own .. "twin:" .. name
end

-- When to look again at a rerun or its lock. The more keys wait for a review, the less often.
local function next_review()
  return now + 5000 + redis.call("ZCARD", expiries)
end

-- Returns the parts of `job` before and after its jid.
local function around_jid(job, jid)
  local _, stop = string.find(job, '"jid":"' .. jid .. '","ties":', 1, true)
  local start = stop - #'","ties":' - #jid
  return string.sub(job, 1, start), string.sub(job, start + #jid + 1)
end

-- Enqueues the rerun, which then holds the lock. It goes by way of the schedule, so that it is routed by the
-- servers of today, and its `expiresIn` counts from now.
local function release_rerun(name, stored)
  local jid, due, queue, job = string.match(stored, "(%S+) (%d+) (%S+) (.*)")
  local ties = string.match(select(2, around_jid(job, jid)), '^","ties":(.-),"args":')
  local delay = math.max(due - now, 0)
  place(job, "schedule", queue, delay)
  redis.call("DEL", rerun_key(name))
  redis.call("ZREM", expiries, rerun_key(name))
  if redis.call("EXISTS", lock_key(name)) == 0 then
    take_lock(lock_key(name), read_ties(ties).lock, jid, now + delay)
  end
  keep_waiting({ jid, ties }, delay)
end
