--#include rerun.lua

-- An earlier release gives a rerun a TTL.
local function renew_lock(lock, holder, delay)
  keep_lock(lock_key(lock.key), lock, holder, now + delay + lock.ttl)
  if lock.rerun and redis.call("PERSIST", rerun_key(lock.key)) == 1 then
    expire_at(rerun_key(lock.key), next_review())
  end
end

function hooks.waits.lock(lock, jid, delay)
  local first, later = unpack(redis.call("MGET", lock_key(lock.key), later_key(lock.key)))
  -- An operator has brought it forward.
  if is_held_by(later, jid) then
    free_lock(later_key(lock.key))
  end
  local holder = parse_holder(first) or lock.coversRun and { jid = jid, due = NEVER, batch = lock.batch }
  if holder and holder.jid == jid then
    holder.due, holder.process = math.min(holder.due, now + delay), nil
    holder.retries = holder.due <= now and delay > 0 and now + delay
    renew_lock(lock, holder, delay)
  end
end

function hooks.finishes.lock(lock, jid)
  local key = lock_key(lock.key)
  local first, later, rerun = unpack(redis.call("MGET", key, later_key(lock.key), rerun_key(lock.key)))
  if is_held_by(later, jid) then
    free_lock(later_key(lock.key))
  end
  if is_held_by(first, jid) then
    free_lock(key)
  elseif first then
    return
  end
  if rerun then
    release_rerun(lock.key, rerun)
  end
end

-- Only a lock with a rerun may outlast its job: a twin that comes meanwhile joins the rerun, and is not lost.
function hooks.finish_bytes.lock(lock)
  return lock.rerun and redis.call("STRLEN", rerun_key(lock.key)) or 0
end
