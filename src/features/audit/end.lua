#!lua flags=allow-oom
-- Ends an audit. Takes its id, its cutoff if it held and otherwise "", and the pauses before the next audit of
-- new marks, and of all marks. Returns nothing.
--#include state.lua

local id, cutoff, pause, long_pause = unpack(ARGV)
if redis.call("HGET", audit_key, "auditor") == id then
  redis.call("HDEL", audit_key, "auditor", "isSound")
  redis.call("HSET", audit_key, "checked", cutoff == "" and 0 or cutoff .. "000")
  pause_audits(pause, long_pause)
end
