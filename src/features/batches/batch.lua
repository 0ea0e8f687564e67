-- A batch is a hash, and two sets of jids: its members that are pending, and those that have failed. A job counts
-- only as it leaves a set, so one that ends twice counts once. The rest of `total` have succeeded or were dropped.
--   createdAt, description
--   openUntil              while jobs are being added, when their creator will be presumed dead
--   cancelledAt, endedAt
--   total, dropped
--   lastDue                the latest time for which a member has been put off
--   onSuccess              that callback's jid; likewise onComplete and onDeath
--   onSuccess:job          the callback, until it is enqueued
--#include ../../store/lua/upgrade.lua
--#include ../../store/lua/expiry.lua

local Batch = {
  -- The ids of the batches, scored by the time that each expires.
  index = own .. "batches",
  -- Once no member has moved for this long, an audit (features/audit) looks whether any is left.
  KEPT_UNFINISHED = 180 * 86400 * 1000,
  KEPT_FINISHED = 86400 * 1000,
  -- One script meets many members of the same batch, and reads it once.
  loaded = {},
  CALLBACKS = { "onSuccess", "onComplete", "onDeath" },
}
Batch.__index = Batch

function Batch.key_of(id)
  return own .. "batch:" .. id
end

-- Holds a member's batch's id while it is put off, so that cancelling it need not wait until it falls due.
function Batch.put_off_key(jid)
  return own .. "batch-of:" .. jid
end

-- Returns false for a batch that has expired, or that Redis has lost.
function Batch.load(id)
  if Batch.loaded[id] == nil then
    local key = Batch.key_of(id)
    local created_at, open_until, cancelled_at, dropped, last_due =
      unpack(redis.call("HMGET", key, "createdAt", "openUntil", "cancelledAt", "dropped", "lastDue"))
    local batch = { id = id, key = key, pending_key = key .. ":pending", failed_key = key .. ":failed" }
    batch.is_open, batch.is_cancelled = open_until ~= false, cancelled_at ~= false
    batch.pending, batch.failed = redis.call("SCARD", batch.pending_key), redis.call("SCARD", batch.failed_key)
    batch.dropped, batch.last_due = tonumber(dropped or 0), tonumber(last_due or 0)
    Batch.loaded[id] = created_at and setmetatable(batch, Batch)
  end
  return Batch.loaded[id]
end

function Batch:counts()
  local total = tonumber(redis.call("HGET", self.key, "total") or 0)
  local succeeded = total - self.pending - self.failed - self.dropped
  return { total = total, succeeded = succeeded, failed = self.failed, dropped = self.dropped, pending = self.pending }
end

-- Whether nothing can change it any more.
function Batch:is_over()
  return not self.is_open and self.pending + self.failed == 0
end

function Batch:may_succeed()
  return self.dropped == 0 and not self.is_cancelled
end

-- Whether a member could still bring about a callback.
function Batch:is_awaited()
  return self.pending > 0 or (self.failed > 0 and not self.is_open and self:may_succeed())
end

function Batch:keep_until(expiry)
  if redis.call("PERSIST", self.key) == 1 then
    redis.call("PERSIST", self.pending_key)
    redis.call("PERSIST", self.failed_key)
  end
  persist_and_upgrade(Batch.index)
  redis.call("ZADD", Batch.index, expiry, self.id)
  expire_at(self.key, expiry)
  self.expiry = expiry
end

function Batch:renew()
  local expiry = self:is_awaited() and math.max(now, self.last_due) + Batch.KEPT_UNFINISHED or now + Batch.KEPT_FINISHED
  if math.floor(expiry) ~= self.expiry then
    self:keep_until(math.floor(expiry))
  end
end

function Batch.delete(id)
  local key = Batch.key_of(id)
  redis.call("UNLINK", key, key .. ":pending", key .. ":failed")
  redis.call("ZREM", expiries, key)
  redis.call("ZREM", Batch.index, id)
  Batch.loaded[id] = false
end

-- Adds a member to the "pending" or the "failed" set.
function Batch:enter(set, jid)
  self[set] = self[set] + redis.call("SADD", self[set .. "_key"], jid)
end

-- Returns whether the member was in that set.
function Batch:leave(set, jid)
  local was_in = self[set] > 0 and redis.call("SREM", self[set .. "_key"], jid) == 1
  if was_in then
    self[set] = self[set] - 1
  end
  return was_in
end

function Batch:stop_awaiting(jid)
  if self.last_due > 0 and redis.call("DEL", Batch.put_off_key(jid)) == 1 then
    redis.call("ZREM", expiries, Batch.put_off_key(jid))
  end
end

-- Keeps the batch for a member that is to run at `due`.
function Batch:await(jid, due)
  if due > now then
    redis.call("SET", Batch.put_off_key(jid), self.id)
    expire_at(Batch.put_off_key(jid), due)
  else
    self:stop_awaiting(jid)
  end
  if due > math.max(now, self.last_due) then
    self.last_due = math.floor(due)
    redis.call("HSET", self.key, "lastDue", self.last_due)
  end
  self:renew()
end
