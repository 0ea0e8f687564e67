--#include ../../store/lua/keys.lua
--#include ../../store/lua/clock.lua

-- Every process that may hold jobs, scored by the end of its lease.
local leases = own .. "leases"

-- A hash: "lease", its length; "turn:CAPSULE", each capsule's last turn; "suspect", the one it is running;
-- "gaps", how many it has been forgiven since its last beat;
-- "amendments:TICKET", changes to a running job.
-- Recovery removes "lease" first, and from then on the process can change nothing.
local function process_key(identity)
  return own .. "process:" .. identity
end

local function extend_lease(identity, length)
  redis.call("ZADD", leases, "GT", string.format("%d", now + length), identity)
end

-- Until when the latest beat of any process shows that Redis could be reached.
local pulse_key = own .. "pulse-until"

local function has_pulse()
  return tonumber(redis.call("GET", pulse_key) or 0) >= now
end
