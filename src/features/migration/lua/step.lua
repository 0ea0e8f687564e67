-- Every call that a migration makes under its lock starts with the migration's id and the call's number.
--#include ../../../store/lua/audit.lua
--#include ../../../store/lua/expiry.lua

local LOCK_MS = 3000
-- Far longer than a call is resent for.
local RECEIPT_MS = 600000
local FIRST_ARGUMENT = 3

local id, number = ARGV[1], tonumber(ARGV[2])
local lock, receipt = own .. "migration", own .. "migration:" .. id

-- A full Redis would evict a lock with a TTL after every step, and the migration would never end.
local function renew_lock()
  redis.call("SET", lock, id)
  expire_at(lock, now + LOCK_MS)
end

-- Does `work` once, and returns its result as JSON, to a resend too. Returns nothing if the lock has lapsed.
local function step(work)
  local last, result = unpack(redis.call("HMGET", receipt, "number", "result"))
  if last and tonumber(last) >= number then
    return result
  elseif redis.call("GET", lock) ~= id then
    return false
  end
  void_audit()
  renew_lock()
  expire_at(receipt, now + RECEIPT_MS)
  result = work()
  redis.call("HSET", receipt, "number", number, "result", result)
  return result
end

-- cjson writes an empty list as an object.
local function json_list(numbers)
  return "[" .. table.concat(numbers, ",") .. "]"
end
