#!lua flags=allow-oom
-- Notes that some cron jobs are still running. The arguments are a jid and its ties for each.
--#include entry.lua
--#include ../../store/lua/hooks.lua

local function renew(tie, jid)
  local last_jid, busy_until = unpack(redis.call("HMGET", cron_key(tie.name), "jid", "busyUntil"))
  -- It may have ended while this call was on its way.
  if last_jid == jid and busy_until then
    expect_cron_job(tie.name, math.max(now, busy_until - CRON_PATIENCE))
  end
end

for at = 1, #ARGV, 2 do
  pcall(renew, read_ties(ARGV[at + 1]).cron, ARGV[at])
end
