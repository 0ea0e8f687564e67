--#include lock.lua
--#include ../cancellation/marks.lua

local function twin_due(lock)
  return tonumber(string.match(redis.call("GET", twin_key(lock)) or "", " (%d+)") or math.huge)
end

function hooks.enqueues.lock(lock, jid, job, queue, due)
  local holder, holder_due = lock_holder(lock)
  -- A job that is due later, or is cancelled, must not swallow this one. It loses the lock.
  if not holder or tonumber(holder_due) > due or is_marked(holder) then
    take_lock(lock, jid, due)
    return nil
  end
  -- Nor may it replace a twin that is due sooner.
  if lock.rerun and due <= math.max(now, twin_due(lock)) then
    local lifetime = math.max(redis.call("PTTL", lock_key(lock)), 1)
    redis.call("SET", twin_key(lock), string.format("%s %d %s ", jid, due, queue) .. job, "PX", lifetime)
  end
  return holder
end
