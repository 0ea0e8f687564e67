#!lua flags=allow-oom
-- Reads the batch with an id, or with "" and two ranks, those that expire last. Returns JSON for each.
--#include batch.lua

local MOST_FAILED_JIDS = 100

local wanted, first, last = unpack(ARGV)

local function state_of(batch, open_until)
  if batch.is_cancelled then
    return "cancelled"
  elseif batch.is_open then
    return tonumber(open_until) > now and "adding" or "abandoned"
  elseif batch.pending > 0 then
    return "running"
  end
  return batch.failed + batch.dropped == 0 and "succeeded" or "complete"
end

local function describe(batch)
  local description, created_at, ended_at, open_until =
    unpack(redis.call("HMGET", batch.key, "description", "createdAt", "endedAt", "openUntil"))
  local info = { id = batch.id, description = description, state = state_of(batch, open_until), callbacks = {} }
  info.createdAt, info.endedAt = tonumber(created_at), batch.pending == 0 and tonumber(ended_at) or cjson.null
  info.counts, info.expiresAt = batch:counts(), tonumber(redis.call("ZSCORE", Batch.index, batch.id) or redis.call("PEXPIRETIME", batch.key))
  for _, name in ipairs(Batch.CALLBACKS) do
    local jid = redis.call("HGET", batch.key, name)
    info.callbacks[name] = jid and { jid = jid, enqueued = redis.call("HEXISTS", batch.key, name .. ":job") == 0 } or nil
  end
  if wanted ~= "" and batch.failed > 0 then
    info.failedJids = redis.call("SRANDMEMBER", batch.failed_key, MOST_FAILED_JIDS)
  end
  return cjson.encode(info)
end

local found = {}
for _, id in ipairs(wanted ~= "" and { wanted } or redis.call("ZRANGE", Batch.index, first, last, "REV")) do
  local batch = Batch.load(id)
  if batch and (batch:is_awaited() or not has_expired(batch.key)) then
    found[#found + 1] = describe(batch)
  end
end
return found
