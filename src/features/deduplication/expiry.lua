--#include rerun.lua
--#include ../../server/lua/process.lua

local LOCK_REVIEW_MS = 5000

-- A lock that has lapsed turns nothing away. It stays while a rerun has to wait for its job's run to end, or while
-- a twin has put off its job's expiry.
function hooks.expires.lock(_, key)
  local holder = read_holder(key) or {}
  local is_running = holder.process and redis.call("EXISTS", process_key(holder.process)) == 1
  local renewal_end = holder.renewed and holder.expires and holder.renewed + holder.expires - holder.due
  local kept_until = math.max(holder.lapses or 0, renewal_end or 0, is_running and now + LOCK_REVIEW_MS or 0)
  if kept_until > now then
    expire_at(key, kept_until)
  end
  return kept_until > now
end

-- A rerun waits no longer than the lock lasts, since another tool may have deleted the job that held it.
function hooks.expires.twin(name, key)
  local rerun, holder = redis.call("GET", key), read_holder(lock_key(name))
  if rerun and holder then
    expire_at(key, math.max(holder.lapses or redis.call("PEXPIRETIME", lock_key(name)), now + LOCK_REVIEW_MS))
  elseif rerun then
    release_rerun(name, rerun)
  end
  return true
end
