#!lua flags=allow-oom
-- Stores a manifest under its digest, or renews it, and forgets the oldest of too many.
--#include keys.lua
--#include ../../store/lua/expiry.lua
--#include ../../store/lua/upgrade.lua

local KEPT_MS = 7 * 24 * 3600 * 1000
local MOST_KEPT = 32

local digest, manifest = ARGV[1], ARGV[2]

redis.call("SET", manifest_key(digest), manifest)
redis.call("ZADD", manifests, seconds(now), digest)
persist_and_upgrade(manifests)
expire_at(manifests, now + KEPT_MS)

-- All of them, since an earlier release gave its own a TTL.
local newest_first = redis.call("ZRANGE", manifests, 0, -1, "REV", "WITHSCORES")
for i = 1, #newest_first, 2 do
  local key = manifest_key(newest_first[i])
  if i < 2 * MOST_KEPT and redis.call("EXISTS", key) == 1 then
    persist_until(key, newest_first[i + 1] * 1000 + KEPT_MS)
  else
    redis.call("DEL", key)
    redis.call("ZREM", expiries, key)
    redis.call("ZREM", manifests, newest_first[i])
  end
end
