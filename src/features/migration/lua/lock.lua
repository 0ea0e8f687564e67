#!lua flags=allow-oom
-- Lets a migration "take", "keep" or "free" the lock. Returns "true", or nothing if the lock is not its own.
--#include step.lua

local action = ARGV[FIRST_ARGUMENT]

if action == "take" then
  redis.call("SET", lock, id, "PX", LOCK_MS, "NX")
end
local is_own = redis.call("GET", lock) == id
if action == "free" then
  redis.call("DEL", receipt, is_own and lock or receipt)
elseif is_own then
  redis.call("PEXPIRE", lock, LOCK_MS)
end
return is_own and "true"
