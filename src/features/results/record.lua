-- The record of a job that keeps its result: a hash, whose fields status.ts describes. Each process that waits
-- for the job adds a field "waiter:ADDRESS", and only those processes are told when it ends.
--#include ../../store/lua/keys.lua

-- For the record of a job that another tool deletes. It is renewed whenever the job moves.
local UNFINISHED_LIFETIME = 30 * 86400 * 1000
-- In bytes. A waiter fetches a larger outcome itself.
local LARGEST_NOTICE = 16384

local UNFINISHED = { waiting = true, running = true }

local function record_key(jid)
  return own .. "result:" .. jid
end

local function record_state(jid)
  return redis.call("HGET", record_key(jid), "state")
end

-- Sets fields, given as names and values in turn, of a job that is still to end, in `delay` milliseconds or later.
local function update_record(jid, keep, delay, ...)
  -- Waiters have been told of a cancellation, so it stands.
  if record_state(jid) ~= "cancelled" then
    redis.call("HSET", record_key(jid), "keep", keep, ...)
    redis.call("PEXPIRE", record_key(jid), string.format("%d", delay + keep + UNFINISHED_LIFETIME))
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
        outcome = cjson.encode({ jid, fits and { state = state, result = result or nil, error = failure or nil } or nil })
      end
      redis.pcall("PUBLISH", own .. "notices:" .. address, "ended " .. outcome)
      redis.call("HDEL", key, field)
    end
  end
end

local function close_record(jid, keep, state)
  if UNFINISHED[record_state(jid) or "waiting"] then
    redis.call("HSET", record_key(jid), "state", state)
    redis.call("PEXPIRE", record_key(jid), keep)
    tell_waiters(jid)
  end
end

local function cancel_record(jid)
  local keep = redis.call("HGET", record_key(jid), "keep")
  if keep then
    close_record(jid, keep, "cancelled")
  end
end
