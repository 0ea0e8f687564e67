#!lua flags=allow-oom
-- Lets a migration "take", "keep" or "free" the lock. Returns "true", or nothing if the lock is not its own.
--#include step.lua

local action = ARGV[FIRST_ARGUMENT]

local holder = redis.call("GET", lock)
-- A lock with a TTL is an earlier release's, and lapses by itself.
local is_free = not holder or has_expired(lock) and redis.call("PTTL", lock) < 0
local is_own = holder == id or action == "take" and is_free

if action == "free" then
  redis.call("DEL", receipt, is_own and lock or receipt)
  redis.call("ZREM", expiries, receipt, is_own and lock or receipt)
elseif is_own then
  renew_lock()
end
return is_own and "true"
