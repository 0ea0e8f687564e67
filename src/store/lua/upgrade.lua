--#include keys.lua

-- Exists while servers take the TTLs off the keys that an earlier release wrote: see features/upgrade.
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
