-- A mark names a job, or a group of jobs, that is not to run. Each is scored by the microsecond in which it was
-- made, and no two alike, so that a server can ask for those after the last that it knows. A mark never lapses:
-- it goes when its job is dropped, or when an audit (features/audit) has shown that the job is nowhere.
--#include ../../store/lua/expiry.lua
--#include ../../store/lua/timers.lua

local marks_key, latest_mark_key = own .. "cancelled", own .. "cancelled:latest"

-- Long enough for every server to have seen the last change. While there are marks, expiry.lua keeps the key.
local function keep_latest_mark()
  expire_at(latest_mark_key, now + 86400 * 1000)
end

-- Tells servers that the marks have changed. Returns a score that none of them has seen.
local function advance_marks()
  local last_score = redis.call("ZRANGE", marks_key, -1, -1, "WITHSCORES")[2]
  local latest = math.max(redis.call("GET", latest_mark_key) or 0, last_score or 0)
  local score = string.format("%d", math.max(now * 1000, latest + 1))
  redis.call("SET", latest_mark_key, score)
  keep_latest_mark()
  return score
end

-- An earlier release gives both keys a TTL at each cancel, so Redis may also have evicted the second.
local function persist_marks()
  redis.call("PERSIST", marks_key)
  if redis.call("PTTL", latest_mark_key) ~= -1 and redis.call("EXISTS", marks_key) == 1 then
    advance_marks()
  end
end

local function mark_cancelled(name)
  redis.call("ZADD", marks_key, advance_marks(), name)
  redis.call("PERSIST", marks_key)
  notify("cancelled " .. name)
end

local function is_marked(name)
  return redis.call("ZSCORE", marks_key, name) ~= false
end

local function unmark(name)
  redis.call("ZREM", marks_key, name)
end
