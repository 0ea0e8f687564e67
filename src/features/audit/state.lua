-- The state of audits is a hash. When it expires, every mark is due another look.
--   auditor   the id of the audit that is underway
--   isSound   until something voids that audit
--   nextAt    no other audit begins before this time
--   checked   the marks up to this score were there at the last audit that held
--#include ../../store/lua/audit.lua
--#include ../../server/lua/releases.lua
--#include ../../store/lua/expiry.lua
--#include ../../store/lua/hooks.lua

-- Holds off other audits for `pause`, and keeps the state for `lifetime`.
local function pause_audits(pause, lifetime)
  redis.call("HSET", audit_key, "nextAt", math.floor(now + pause))
  expire_at(audit_key, now + lifetime)
end

-- An auditor that is silent for this long is presumed dead.
local function renew_audit()
  pause_audits(30000, 30000)
end

-- Whether jobs may be out of sight, or be moved by code that would not void an audit: in an enqueue that is
-- being staged, in a hook that failed, or by a migration or a server of an earlier release.
local function is_obscured()
  return redis.call("EXISTS", own .. "staged", failed_hooks, own .. "migration") > 0 or has_earlier_release()
end
