-- Follows an entry's jobs to their ends.
--#include retries.lua

local function is_last_cron_job(tie, jid)
  return redis.call("HGET", cron_key(tie.name), "jid") == jid
end

function hooks.waits.cron(tie, jid, delay, ties)
  local key = cron_key(tie.name)
  if is_last_cron_job(tie, jid) then
    expect_cron_job(tie.name, now + delay)
    redis.call("HSET", key, delay > 0 and "putOff" or "moved", jid)
    redis.call("HDEL", key, "result", "endedAt")
  end
  unlist_cron_job(tie.name, "retries", jid)
  if delay > 0 and redis.call("EXISTS", key) == 1 then
    local tick = tonumber(tie.tick or tie.askedAt) or math.floor(now)
    list_cron_retry(tie.name, { jid = jid, ties = ties, tick = tick, due = math.floor(now + delay) })
    -- Not yet, as this job may be the oldest, and its other ties have still to hear that it waits.
    table.insert(hooks.after_turn, function()
      -- Should Redis refuse, the entry's next failure makes up for it.
      pcall(limit_cron_retries, tie.name)
    end)
  end
end

function hooks.finishes.cron(tie, jid, ending)
  if is_last_cron_job(tie, jid) then
    redis.call("HDEL", cron_key(tie.name), "busyUntil", "moved", "putOff")
    redis.call("HSET", cron_key(tie.name), "result", ending, "endedAt", math.floor(now))
  end
  unlist_cron_job(tie.name, "retries", jid)
end
