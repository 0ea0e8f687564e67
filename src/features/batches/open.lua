#!lua
-- Makes an empty batch, which cannot complete until it is sealed. Returns nothing.
--#include batch.lua

local id, lease, description = unpack(ARGV)
local key = Batch.key_of(id)

if redis.call("EXISTS", key) == 0 then
  redis.call("HSET", key, "createdAt", math.floor(now), "openUntil", math.floor(now + lease), "description", description)
  Batch.load(id):renew()
end
