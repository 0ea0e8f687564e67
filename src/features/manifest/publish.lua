#!lua flags=allow-oom
-- Stores a manifest under its digest, or renews it, and forgets the oldest of too many.
--#include keys.lua
--#include ../../store/lua/clock.lua

local KEPT_SECONDS = 7 * 24 * 3600
local MOST_KEPT = 32

local digest, manifest = ARGV[1], ARGV[2]

redis.call("SET", manifest_key(digest), manifest, "EX", KEPT_SECONDS)
redis.call("ZADD", manifests, seconds(now), digest)
redis.call("EXPIRE", manifests, KEPT_SECONDS)

for _, oldest in ipairs(redis.call("ZRANGE", manifests, 0, -MOST_KEPT - 1)) do
  redis.call("DEL", manifest_key(oldest))
  redis.call("ZREM", manifests, oldest)
end
