--#include ../../server/lua/process.lua

-- A process's hash outlasts it by a minute. Ours have a lease that tells sooner; Ruby's have none.
local function may_be_alive(identity)
  return tonumber(redis.call("ZSCORE", leases, identity) or now) >= now
end
