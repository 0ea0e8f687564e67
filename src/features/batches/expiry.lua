--#include progress.lua

-- Deletes a batch whose time has passed, unless one of its callbacks was refused or put off.
function Batch:expire()
  for _, jid in ipairs(redis.call("HMGET", self.key, unpack(Batch.CALLBACKS))) do
    if jid and redis.call("HEXISTS", failed_hooks, "due_callback " .. jid) == 1 then
      return self:renew()
    end
  end
  Batch.delete(self.id)
end

-- One that waits for a member is left to an audit, which finds it overdue in the index.
function hooks.expires.batch(id, key)
  local batch = Batch.load(id)
  if not batch then
    Batch.delete(id)
  elseif batch:is_awaited() then
    -- An earlier release trims overdue batches from the index.
    redis.call("ZADD", Batch.index, "NX", math.floor(now), id)
    expire_at(key, now + Batch.KEPT_FINISHED)
  else
    batch:expire()
  end
  return true
end

-- For a batch none of whose members is anywhere: another tool has deleted those that are pending.
function Batch:drop_pending()
  if self.pending > 0 then
    self.dropped, self.pending = redis.call("HINCRBY", self.key, "dropped", self.pending), 0
    redis.call("UNLINK", self.pending_key)
    self:review()
  end
end
