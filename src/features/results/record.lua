-- The record of a job that keeps its result: a hash, whose fields status.ts describes. Each process that waits
-- for the job adds a field "waiter:ADDRESS", and only those processes are told when it ends.
--#include ../../store/lua/expiry.lua

-- Another tool may delete a job, so the record of one that has not moved for this long is reviewed (expiry.lua).
local UNFINISHED_LIFETIME = 30 * 86400 * 1000
-- In bytes. A waiter fetches a larger outcome itself.
local LARGEST_NOTICE = 16384

local UNFINISHED = { waiting = true, running = true }

-- By jid, the results that this script was given while Redis is full. Their records have an error instead.
local unstored_results = {}

local function record_key(jid)
  return own .. "result:" .. jid
end

-- Call it before any other use of a record. It deletes one whose time has passed, and takes away the TTL that an
-- earlier release gives.
local function record_state(jid)
  local key = record_key(jid)
  local own_expiry = redis.call("PEXPIRETIME", key)
  if own_expiry == -2 then
    return nil
  elseif own_expiry > 0 then
    persist_until(key, own_expiry)
  end
  local state = redis.call("HGET", key, "state")
  if state and not UNFINISHED[state] and has_expired(key) then
    redis.call("DEL", key)
    redis.call("ZREM", expiries, key)
    return nil
  end
  return state
end

-- Sets fields, given as names and values in turn, of a job that is still to end, in `delay` milliseconds or later.
local function update_record(jid, keep, delay, ...)
  -- Waiters have been told of a cancellation, so it stands.
  if record_state(jid) ~= "cancelled" then
    redis.call("HSET", record_key(jid), "keep", keep, ...)
    expire_at(record_key(jid), now + delay + keep + UNFINISHED_LIFETIME)
  end
end

local function tell_waiters(jid)
  local key, outcome = record_key(jid), nil
  for _, field in ipairs(redis.call("HKEYS", key)) do
    local address = string.match(field, "^waiter:(.*)")
    if address then
      if not outcome then
        local state, result, failure = unpack(redis.call("HMGET", key, "state", "result", "error"))
        local fits = #(result or "") + #(failure or "") <= LARGEST_NOTICE
        if state == "done" and unstored_results[jid] then
          result, failure, fits = unstored_results[jid], nil, true
        end
        outcome = cjson.encode({ jid, fits and { state = state, result = result or nil, error = failure or nil } or nil })
      end
      redis.pcall("PUBLISH", own .. "notices:" .. address, "ended " .. outcome)
      redis.call("HDEL", key, field)
    end
  end
end

local function close_record(jid, keep, state)
  if UNFINISHED[record_state(jid) or "waiting"] then
    expire_at(record_key(jid), now + keep)
    redis.call("HSET", record_key(jid), "state", state)
    tell_waiters(jid)
  end
end

local function cancel_record(jid)
  local keep = redis.call("HGET", record_key(jid), "keep")
  if keep then
    close_record(jid, keep, "cancelled")
  end
end
