-- Follows an entry's last job to its end.
--#include entry.lua

local function is_last_cron_job(tie, jid)
  return redis.call("HGET", cron_key(tie.name), "jid") == jid
end

function hooks.waits.cron(tie, jid, delay)
  if is_last_cron_job(tie, jid) then
    expect_cron_job(tie.name, now + delay)
    redis.call("HDEL", cron_key(tie.name), "result", "endedAt")
  end
end

function hooks.finishes.cron(tie, jid, ending)
  if is_last_cron_job(tie, jid) then
    redis.call("HDEL", cron_key(tie.name), "busyUntil")
    redis.call("HSET", cron_key(tie.name), "result", ending, "endedAt", math.floor(now))
  end
end
