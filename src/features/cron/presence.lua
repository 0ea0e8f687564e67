-- A missed tick is caught up after a downtime, but not if the entry had been removed. To tell which it was, a server
-- that lacks an entry says so (lack.lua), and each server that has it shows that it was there later.
--#include entry.lua
--#include ../../server/lua/process.lua
--#include ../../store/lua/timers.lua

local function is_up(identity)
  return identity and redis.call("ZSCORE", leases, identity) ~= false
end

-- The server with this identity has the entry now.
local function attest(name, identity)
  local lacked_since, lacked_by = unpack(redis.call("HMGET", cron_key(name), "lackedSince", "lackedBy"))
  if lacked_by ~= identity and is_up(lacked_by) then
    redis.call("HSET", cron_key(name), "lackedSince", math.floor(now))
  elseif lacked_since then
    redis.call("HDEL", cron_key(name), "lackedSince", "lackedBy")
    -- Any other that lacks it says so again.
    notify("cron " .. name)
  end
end
