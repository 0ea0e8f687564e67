--#include ../../store/lua/keys.lua
--#include ../../store/lua/clock.lua

-- Every process that may hold jobs, scored by the end of its lease.
local leases = own .. "leases"

-- A hash:
--   lease                 its length
--   gaps                  how many it has been forgiven since its last beat
--   profile               a copy of its Sidekiq hash, which is never evicted
--   turn:CAPSULE          each capsule's last turn, and under failed:CAPSULE, how far one that failed has got
--   amendments:TICKET     changes to a running job
--   left                  someone has asked it to stop, so its end is no crash
--   trial, blame          who a crash would be held against, by a turn and by a beat: see crashes.ts
--   overruns              jobs that were aborted run on in it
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
