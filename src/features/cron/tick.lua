--#include entry.lua

-- Returns whether this is the first offer of a tick that is wanted.
local function take_tick(key, tie)
  local cursor, paused = unpack(redis.call("HMGET", key, "cursor", "paused"))
  if not cursor or paused or tie.tick <= tonumber(cursor) then
    return false
  end
  redis.call("HSET", key, "cursor", tie.tick, "lastTick", tie.tick)
  redis.call("HINCRBY", key, "ticks", 1)
  redis.call("HINCRBY", key, "missed", tie.missed)
  return true
end

local function take_request(key, jid)
  return redis.call("HGET", key, "request") == jid and redis.call("HDEL", key, "request") == 1
end

function hooks.diverts.cron(tie, jid)
  local key = cron_key(tie.name)
  local is_first = tie.tick and take_tick(key, tie) or take_request(key, jid)
  return not is_first or (not tie.overlap and unfinished_cron_job(tie.name))
end

function hooks.added.cron(tie, jid, _, _, due)
  local key = cron_key(tie.name)
  redis.call("HSET", key, "jid", jid, "enqueuedAt", math.floor(now))
  redis.call("HDEL", key, "result", "endedAt")
  expect_cron_job(tie.name, due)
  if tie.tick then
    redis.call("HINCRBY", key, "enqueued", 1)
  end
end
