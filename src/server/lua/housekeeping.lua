#!lua flags=allow-oom
-- Deletes a slice of the keys whose time has passed, and tries again a slice of the hooks that failed.
-- Returns the next cursor into those hooks ("0" at the end), whether more keys are due, and errors to report.
--#include ../../store/lua/expiry.lua
--#include ../../store/lua/hooks.lua
--#include ../../features/housekeeping-hooks.lua

local MOST_KEYS, HOOKS_PER_SCAN = 200, 100
local RETRY_MS = 10000

local errors = {}

local function expire(key)
  local kind, name = string.match(string.sub(key, #own + 1), "^([%w-]+):(.*)")
  -- A key with a TTL has been written again since, by a release that does not use the list.
  if redis.call("PTTL", key) < 0 and not (hooks.expires[kind] and hooks.expires[kind](name, key)) then
    redis.call("UNLINK", key)
  end
end

local function retry(field, json)
  local call = cjson.decode(json)
  local detail = call.event == "waits" and math.max(call.at + call.detail - now, 0) or call.detail
  local is_done, failure = pcall(hooks[call.event][call.name], read_ties(call.tied[2])[call.name], call.tied[1], detail, call.tied[2])
  errors[#errors + 1] = call.error
  -- Anything else comes from a tie that no repair of Redis will mend.
  if is_done or not string.find(error_text(failure), "WRONGTYPE") and not string.find(error_text(failure), "ACL") then
    redis.call("HDEL", failed_hooks, field)
  end
end

local due = redis.call("ZRANGE", expiries, "-inf", now, "BYSCORE", "LIMIT", 0, MOST_KEYS)
if #due > 0 then
  redis.call("ZREMRANGEBYRANK", expiries, 0, #due - 1)
end
for _, key in ipairs(due) do
  local is_done, failure = pcall(expire, key)
  if not is_done then
    expire_at(key, now + RETRY_MS)
    errors[#errors + 1] = error_text(failure)
  end
end

local cursor, calls = unpack(redis.call("HSCAN", failed_hooks, ARGV[1], "COUNT", HOOKS_PER_SCAN))
for i = 1, #calls, 2 do
  retry(calls[i], calls[i + 1])
end
return { cursor, #due == MOST_KEYS, errors }
