#!lua flags=allow-oom
-- Does what an operator wants with a cron entry: "pause", "resume", or "run" under a given jid.
-- Returns nothing for an unknown entry, and else the jid of the run that stands, or "ok".
--#include last-job.lua

local name, action, jid = unpack(ARGV)
local key, entry = cron_key(name), read_cron_entry(name)

if not entry.terms then
  return nil
elseif action == "pause" then
  redis.call("HSET", key, "paused", "1")
  keep_cron(name)
  return "ok"
elseif action == "resume" then
  -- The ticks of the pause were not missed, so none is caught up.
  if redis.call("HDEL", key, "paused") == 1 then
    redis.call("HSET", key, "cursor", math.floor(now))
  end
  return "ok"
end

local last = not cjson.decode(entry.terms).overlap and unfinished_cron_job(entry)
local is_in_the_way = last and not (last.is_retry and last.due > now)
local standing = entry.lastRequest == jid and jid or entry.request or is_in_the_way and last.jid
if standing then
  return standing
end
-- Only a server has the job's arguments, and the middleware that it must pass.
redis.call("HSET", key, "request", jid, "lastRequest", jid)
notify("cron " .. name)
return jid
