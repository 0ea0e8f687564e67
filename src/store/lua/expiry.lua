-- Under a volatile-* policy Redis may evict any key that has a TTL. So a key whose loss would change an outcome has
-- none: it is listed with its time, and a server deletes it then (server/lua/housekeeping.lua). That can be late,
-- so a reader to whom the time matters asks `has_expired`.
--#include keys.lua
--#include clock.lua

local expiries = own .. "expiries"

-- `key` must not have a TTL: SET removes one, and otherwise use `persist_until`.
local function expire_at(key, time)
  redis.call("ZADD", expiries, string.format("%d", math.ceil(time)), key)
end

local function has_expired(key)
  return tonumber(redis.call("ZSCORE", expiries, key) or math.huge) <= now
end

-- The same as `expire_at`, for a key that may have a TTL.
local function persist_until(key, time)
  expire_at(key, time)
  redis.call("PERSIST", key)
end
