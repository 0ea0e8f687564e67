--#include rerun.lua
--#include ../cancellation/marks.lua
--#include ../../server/lua/process.lua

-- A lock that has lapsed turns nothing away. It stays while a rerun has to wait for its job's run to end, or while
-- a twin has put off its job's expiry.
function hooks.expires.lock(_, key)
  local holder = read_holder(key) or {}
  local is_running = holder.process and redis.call("EXISTS", process_key(holder.process)) == 1
  local renewal_end = holder.renewed and holder.expires and holder.renewed + holder.expires - holder.due
  local kept_until = math.max(holder.lapses or 0, renewal_end or 0, is_running and next_review() or 0)
  if kept_until > now then
    expire_at(key, kept_until)
  end
  return kept_until > now
end

-- A rerun waits no longer than the lock lasts, since another tool may have deleted the job that held it. Nor does it
-- wait for the retry of a job that has been cancelled.
function hooks.expires.twin(name, key)
  if redis.call("EXISTS", key) == 0 then
    return true
  end
  local holder = read_holder(lock_key(name))
  if holder and not (holder.retries and is_marked(holder.jid)) then
    expire_at(key, next_review())
  else
    free_lock(lock_key(name))
    release_rerun(name, redis.call("GET", key))
  end
  return true
end
