#!lua flags=allow-oom
-- Deletes a slice of the keys whose time has passed, and calls a slice of the hooks that failed or were put off.
-- Returns the next cursor into those hooks ("0" at the end), whether there is more to do now, and errors to report.
--#include ../../store/lua/expiry.lua
--#include ../../store/lua/hooks.lua
--#include ../../features/housekeeping-hooks.lua

local MOST_KEYS, HOOKS_PER_SCAN = 200, 100
local RETRY_MS = 10000

local errors, has_ended_hooks, has_skipped_hooks = {}, false, false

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
  local is_done, failure = call_hook(call.event, call.name, read_ties(call.tied[2])[call.name], call.tied, detail)
  if not (is_done or failure) then
    has_skipped_hooks = true
    return
  end
  errors[#errors + 1] = call.error or failure
  -- Anything else comes from a tie that no repair of Redis will mend.
  if is_done or not string.find(failure, "WRONGTYPE") and not string.find(failure, "ACL") then
    redis.call("HDEL", failed_hooks, field)
    has_ended_hooks = true
  end
end

-- Returns some, and whether there may be more. A string may be a whole job, which its hook will read.
local function due_keys()
  local due, bytes = redis.call("ZRANGE", expiries, "-inf", now, "BYSCORE", "LIMIT", 0, MOST_KEYS), 0
  for i, key in ipairs(due) do
    bytes = bytes + (redis.pcall("TYPE", key).ok == "string" and redis.call("STRLEN", key) or 0)
    if bytes >= SLICE_BYTES then
      return { unpack(due, 1, i) }, true
    end
  end
  return due, #due == MOST_KEYS
end

local due, has_more_keys = due_keys()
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
-- Hooks that keep failing must not hold the cursor.
if has_skipped_hooks and has_ended_hooks then
  return { ARGV[1], true, errors }
end
return { cursor, has_more_keys, errors }
