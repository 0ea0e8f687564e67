#!lua flags=allow-oom
-- One step of a scan that moves keys from their TTLs to the list of expiries, if an earlier release has been at work.
-- Servers share the scan, and its pace. Takes the pause between steps, and returns whether to go on.
--#include ../batches/batch.lua
--#include ../manifest/keys.lua
--#include ../../server/lua/releases.lua
--#include ../../store/lua/scan.lua
--#include ../../store/lua/upgrade.lua

-- Not locks: the earlier release gives a rerun the TTL of its lock. Losing one only lets a twin through.
local KINDS = { ["batch-of"] = true, cron = true, gate = true, result = true, starts = true, twin = true }

persist_and_upgrade(Batch.index)
persist_and_upgrade(manifests)
local cursor, stepped_at = unpack(redis.call("HMGET", upgrade_key, "cursor", "steppedAt"))
if cursor and math.abs(now - stepped_at) < ARGV[1] / 2 then
  return false
elseif not cursor and redis.call("HDEL", upgrade_key, "isNeeded") == 0 then
  return false
elseif not cursor and has_earlier_release() then
  request_upgrade()
end

local next_cursor, names = scan_keys(cursor or "0", own)
for _, name in ipairs(names) do
  local key, id = own .. name, string.match(name, "^batch:(%x+)$")
  local expiry = (id or KINDS[string.match(name, "^[^:]*")]) and redis.call("PEXPIRETIME", key) or -1
  if expiry > 0 and not id then
    persist_until(key, expiry)
  elseif expiry > 0 and Batch.load(id) then
    Batch.load(id):keep_until(expiry)
  end
end

if next_cursor == "0" then
  redis.call("HDEL", upgrade_key, "cursor", "steppedAt")
  return false
end
redis.call("HSET", upgrade_key, "cursor", next_cursor, "steppedAt", math.floor(now))
return true
