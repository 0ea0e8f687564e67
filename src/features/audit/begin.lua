#!lua flags=allow-oom
-- Begins the audit with the given id, if one is due. Takes the id, and how old a mark has to be.
-- Returns the time up to which marks and overdue batches are audited, in milliseconds, or nothing.
--#include due.lua

local id, cutoff = ARGV[1], math.floor(now - ARGV[2])
if not is_audit_due(cutoff) then
  return false
end

redis.call("HSET", audit_key, "auditor", id, "isSound", 1)
renew_audit()
return cutoff
