#!lua flags=allow-oom
-- One step of a scan that takes the TTLs off the batches' keys, if an earlier release has written any.
-- Servers share the scan, and its pace. Takes the pause between steps, and returns whether to go on.
--#include batch.lua
--#include ../../store/lua/scan.lua

Batch.persist_index()
local cursor, stepped_at = unpack(redis.call("HMGET", Batch.upgrade_key, "cursor", "steppedAt"))
if cursor and math.abs(now - stepped_at) < ARGV[1] / 2 then
  return false
elseif not cursor and redis.call("HDEL", Batch.upgrade_key, "isNeeded") == 0 then
  return false
end

local next_cursor, rests = scan_keys(cursor or "0", own .. "batch")
for _, rest in ipairs(rests) do
  local key, id = own .. "batch" .. rest, string.match(rest, "^:(%x+)$")
  local expiry = redis.call("PEXPIRETIME", key)
  if expiry > 0 and id and Batch.load(id) then
    Batch.load(id):keep_until(expiry)
  elseif expiry > 0 and string.find(rest, "^%-of:") then
    redis.call("PERSIST", key)
    expire_at(key, expiry)
  end
end

if next_cursor == "0" then
  redis.call("HDEL", Batch.upgrade_key, "cursor", "steppedAt")
  return false
end
redis.call("HSET", Batch.upgrade_key, "cursor", next_cursor, "steppedAt", math.floor(now))
return true
