#!lua flags=allow-oom
-- Renews the lease of the audit with the given id. Returns whether all that it has read so far still holds.
--#include state.lua

local auditor, is_sound = unpack(redis.call("HMGET", audit_key, "auditor", "isSound"))
if auditor ~= ARGV[1] or not is_sound or is_obscured() then
  return false
end
renew_audit()
return true
