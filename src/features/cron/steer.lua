#!lua flags=allow-oom
-- Does what an operator wants with a cron entry: "pause", "resume", or "run" under a given jid.
-- Returns nothing for an unknown entry, and else the jid of the run that stands, or "ok".
--#include entry.lua
--#include ../../store/lua/timers.lua

local name, action, jid = unpack(ARGV)
local key = cron_key(name)
local terms, request, last_request = unpack(redis.call("HMGET", key, "terms", "request", "lastRequest"))

if not terms then
  return nil
elseif action == "pause" then
  redis.call("HSET", key, "paused", "1")
  return "ok"
elseif action == "resume" then
  -- The ticks of the pause were not missed, so none is caught up.
  if redis.call("HDEL", key, "paused") == 1 then
    redis.call("HSET", key, "cursor", math.floor(now))
  end
  return "ok"
end

local standing = last_request == jid and jid or request or not cjson.decode(terms).overlap and unfinished_cron_job(name)
if standing then
  return standing
end
-- Only a server has the job's arguments, and the middleware that it must pass.
redis.call("HSET", key, "request", jid, "lastRequest", jid)
notify("cron " .. name)
return jid
