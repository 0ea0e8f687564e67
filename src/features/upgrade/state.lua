--#include ../../server/lua/process.lua

-- Exists while servers take the TTLs off the keys that an earlier release wrote: see upgrade.lua.
local upgrade_key = own .. "upgrade"

local function request_upgrade()
  redis.call("HSET", upgrade_key, "isNeeded", 1)
end

-- For a key to which an earlier release gives a TTL whenever it writes others.
local function persist_and_upgrade(key)
  if redis.call("PERSIST", key) == 1 then
    request_upgrade()
  end
end

-- Whether a server of an earlier release is up.
local function has_earlier_release()
  for _, identity in ipairs(redis.call("ZRANGE", leases, 0, -1)) do
    if redis.call("HEXISTS", prefix .. identity, "audits") == 0 then
      return true
    end
  end
  return false
end
