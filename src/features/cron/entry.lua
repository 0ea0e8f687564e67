-- A cron entry is a hash:
--   terms, publisher        its definition, and the server that wrote that
--   queue                   where its jobs go
--   timing, since           its zone and expression, and when those came into force
--   former                  JSON: the timing before that, with its `since`, and when it `ended`
--   lackedSince, lackedBy   since when a server that should have it has been up without it, and one that still is
--   cursor                  the ticks up to this time have been dealt with
--   missedUpTo              those up to this time have too, or have been logged as not run
--   ticks, enqueued, missed how many ticks were offered, how many of those became jobs, and how many nobody offered
--   lastTick                the last tick that was offered
--   jid, enqueuedAt         its last job, and when that was enqueued
--   result, endedAt         how and when that job ended
--   busyUntil               while it has not, when it will be overdue
--   moved, putOff           that job's jid, once it has gone to a line or a queue again, and once it has waited for a retry
--   retries, deaths         see retries.lua
--   paused                  set by an operator
--   request, lastRequest    the jid of a run that an operator wants, until a server takes it; and for good
--#include ../../store/lua/expiry.lua

-- A job that is this many milliseconds late, and is not running, may have been deleted by another tool.
local CRON_PATIENCE = 3600 * 1000

-- The names of the entries, scored by the time that each expires.
local crons_key = own .. "crons"

local function cron_key(name)
  return own .. "cron:" .. name
end

local function expect_cron_job(name, due)
  redis.call("HSET", cron_key(name), "busyUntil", math.floor(due + CRON_PATIENCE))
end

-- Keeps the entry for 60 days past `time`, or if that is not given, as long as it was to be kept.
local function keep_cron(name, time)
  local KEPT = 60 * 24 * 3600 * 1000
  local expiry = not time and redis.call("ZSCORE", crons_key, name) or math.floor(time or now) + KEPT
  persist_until(cron_key(name), expiry)
  redis.call("ZADD", crons_key, expiry, name)
  redis.call("PERSIST", crons_key)
end
