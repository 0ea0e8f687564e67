-- A cron entry is a hash:
--   terms, publisher        its definition, and the server that wrote that
--   timing, since           its zone and expression, and when those came into force
--   cursor                  the ticks up to this time have been dealt with
--   ticks, enqueued, missed how many ticks were offered, how many of those became jobs, and how many nobody offered
--   lastTick                the last tick that was offered
--   jid, enqueuedAt         its last job, and when that was enqueued
--   result, endedAt         how and when that job ended
--   busyUntil               while it has not, when it will be presumed lost
--   paused                  set by an operator
--   request, lastRequest    the jid of a run that an operator wants, until a server takes it; and for good
--#include ../../store/lua/keys.lua
--#include ../../store/lua/clock.lua
--#include ../../store/lua/hooks.lua
--#include ../cancellation/marks.lua

-- Another tool may delete a job. One that is this long overdue, and is not running, holds back no more ticks.
local CRON_PATIENCE = 3600 * 1000

-- The names of the entries, scored by the time that each expires.
local crons_key = own .. "crons"

local function cron_key(name)
  return own .. "cron:" .. name
end

local function expect_cron_job(name, due)
  redis.call("HSET", cron_key(name), "busyUntil", math.floor(due + CRON_PATIENCE))
end

-- Returns the jid of the entry's last job, if that is unfinished. A cancelled one may not be met for weeks.
local function unfinished_cron_job(name)
  local jid, busy_until = unpack(redis.call("HMGET", cron_key(name), "jid", "busyUntil"))
  return busy_until and tonumber(busy_until) > now and not is_marked(jid) and jid
end
