--#include take-tick.lua
--#include ../../store/lua/hooks.lua

local function take_request(key, jid)
  return redis.call("HGET", key, "request") == jid and redis.call("HDEL", key, "request") == 1
end

function hooks.diverts.cron(tie, jid)
  local key = cron_key(tie.name)
  return not (tie.tick and take_tick(key, tie.tick) or take_request(key, jid))
end

function hooks.added.cron(tie, jid, _, queue, due)
  local key = cron_key(tie.name)
  redis.call("HSET", key, "jid", jid, "enqueuedAt", math.floor(now), "queue", queue)
  redis.call("HDEL", key, "result", "endedAt")
  expect_cron_job(tie.name, due)
  if tie.tick then
    redis.call("HINCRBY", key, "enqueued", 1)
  end
end
