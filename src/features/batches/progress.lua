-- Counts a batch's members as they end, and enqueues its callbacks.
--#include batch.lua
--#include ../../store/lua/hooks.lua
--#include ../../store/lua/place.lua
--#include ../cancellation/marks.lua

-- The callback goes by way of the schedule, so that it is routed by the servers of today.
function hooks.finishes.due_callback(due, jid)
  local key, field = Batch.key_of(due.batch), due.on .. ":job"
  local stored = redis.call("HGET", key, field)
  if not stored then
    return
  end
  local callback = cjson.decode(stored)
  local timing = callback.timing
  local delay = math.max(timing.kind == "at" and timing.ms - now or timing.ms, due.least_delay)
  local ending = string.format(',"created_at":%.3f,"batch_counts":%s}', math.floor(now) / 1000, cjson.encode(due.counts))
  place(callback.opening .. ending, "schedule", callback.queue, delay)
  redis.call("HDEL", key, field)
  keep_waiting({ jid, callback.ties }, delay)
end

function hooks.finish_bytes.due_callback(due)
  return redis.call("HSTRLEN", Batch.key_of(due.batch), due.on .. ":job")
end

-- A hook enqueues the callback, so that if Redis refuses, a server reports it and tries again, whether it was a
-- member's end, a seal or a cancel that brought the callback about.
function Batch:call_back(name, counts, least_delay)
  if redis.call("HEXISTS", self.key, name .. ":job") == 1 then
    local due = { batch = self.id, on = name, counts = counts, least_delay = least_delay or 0 }
    finish({ redis.call("HGET", self.key, name), cjson.encode({ due_callback = due }) }, "done")
  end
end

-- Call after any change. It can be repeated, since a callback is removed as it is enqueued.
function Batch:review()
  if self.pending == 0 and not self.is_open then
    redis.call("HSET", self.key, "endedAt", math.floor(now))
    self:call_back("onComplete", self:counts())
    if self.is_cancelled then
      unmark("batch:" .. self.id)
    elseif self.failed == 0 and self:may_succeed() then
      self:call_back("onSuccess", self:counts())
    end
  end
  self:renew()
end

function Batch:seal()
  self.is_open = false
  redis.call("HDEL", self.key, "openUntil")
end

function hooks.waits.batch(id, jid, delay)
  local batch = Batch.load(id)
  if not batch then
    return
  end
  if batch:leave("failed", jid) then
    batch:enter("pending", jid)
  end
  batch:await(jid, now + delay)
end

function hooks.finishes.batch(id, jid, ending)
  local batch = Batch.load(id)
  -- Sidekiq's UI retries a dead job without telling anyone, so a failed one can succeed at any time.
  if not (batch and (batch:leave("pending", jid) or ending == "done" and batch:leave("failed", jid))) then
    return
  end
  batch:stop_awaiting(jid)
  if ending == "dropped" then
    batch.dropped = redis.call("HINCRBY", batch.key, "dropped", 1)
  elseif ending ~= "done" then
    batch:enter("failed", jid)
    batch:call_back("onDeath", batch:counts())
  end
  batch:review()
end
