#!lua flags=allow-oom
-- Replaces a job of an entry's `deaths` with one that says why it died. Takes the call's id, the entry's name, the
-- jid, and the job's bytes and new bytes. Returns 1 to the first server that does so, which tells of the death.
--#include retries.lua
--#include ../../store/lua/receipt.lua

local id, name, jid, job, edited = unpack(ARGV)
local dead = prefix .. "dead"

return once(id, function()
  local score = redis.call("ZSCORE", dead, job)
  if not unlist_cron_job(name, "deaths", jid) or not score then
    return false
  end
  if edited ~= job then
    redis.call("ZADD", dead, score, edited)
    redis.call("ZREM", dead, job)
  end
  return true
end)
