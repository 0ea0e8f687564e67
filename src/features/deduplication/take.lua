--#include rerun.lua
--#include ../cancellation/marks.lua

-- Whether the holder will do the work of a job with these ties. Most of what sets jobs apart is in the lock's name,
-- but not a change to the worker's options, nor anything if an earlier release made the lock. The result of such a
-- lock's job may be another tenant's. A job that only waits for a retry holds back no tick of cron.
local function stands(holder, lock, ties)
  if not holder or (holder.lapses or NEVER) <= now or holder.batch ~= lock.batch then
    return false
  end
  local expires, keep = holder.expires or NEVER, read_ties(ties).result
  return (expires == NEVER or lock.expiresIn and expires >= now)
    and not (read_ties(ties).cron and (holder.retries or 0) > now)
    and (not keep or holder.lapses and keep == tonumber(redis.call("HGET", own .. "result:" .. holder.jid, "keep") or 0))
    and not is_marked(holder.jid)
end

local function drop_for(key, lock, holder, due)
  -- The holder must not expire while this job would still have been wanted.
  holder.renewed = (holder.expires or NEVER) < NEVER and math.max(holder.renewed or 0, due)
  if holder.renewed or not holder.lapses then
    keep_lock(key, lock, holder)
  end
  return holder.jid
end

-- The job takes the place of any earlier rerun, and its jid too, which callers and a batch may know. Returns that.
local function accept_rerun(lock, jid, job, queue, ties)
  local key = rerun_key(lock.key)
  local earlier, earlier_due = string.match(redis.call("GETRANGE", key, 0, 64), "(%S+) (%d+)")
  if earlier and (is_marked(earlier) or tonumber(earlier_due) > now) then
    release_rerun(lock.key, redis.call("GET", key))
  elseif earlier then
    local before, after = around_jid(job, jid)
    jid, job = earlier, before .. earlier .. after
  end
  expire_at(key, next_review())
  redis.call("SET", key, string.format("%s %d %s ", jid, now, queue) .. job)
  for name, tie in pairs(read_ties(ties)) do
    if name == "result" or name == "batch" and jid ~= earlier then
      hooks.added[name](tie, jid, job, queue, now, ties)
    end
  end
  return jid
end

-- Only a twin that is itself still delayed stands in for a delayed job.
local function enqueue_delayed(lock, jid, due, ties)
  local has_due_twin = lock.rerun and redis.call("EXISTS", rerun_key(lock.key)) == 1
  for i, key in ipairs({ lock_key(lock.key), later_key(lock.key) }) do
    local holder = read_holder(key)
    if stands(holder, lock, ties) and holder.due <= due then
      if holder.due > now then
        return drop_for(key, lock, holder, due)
      end
      has_due_twin = has_due_twin or i == 1
    end
  end
  if has_due_twin then
    take_lock(later_key(lock.key), lock, jid, due, due)
  else
    take_lock(lock_key(lock.key), lock, jid, due)
  end
end

function hooks.enqueues.lock(lock, jid, job, queue, due, ties)
  if due > now then
    return enqueue_delayed(lock, jid, due, ties)
  end
  local key = lock_key(lock.key)
  local holder = read_holder(key)
  local is_taken = stands(holder, lock, ties)
  if is_taken and holder.due <= now then
    local rerun = lock.rerun and not holder.expires and accept_rerun(lock, jid, job, queue, ties)
    drop_for(key, lock, holder, due)
    -- The holder's result may be from before whatever this job was enqueued for.
    return read_ties(ties).result and rerun or holder.jid
  elseif is_taken then
    holder.lapses = nil
    keep_lock(later_key(lock.key), lock, holder, holder.due)
  end

  if lock.rerun and redis.call("EXISTS", rerun_key(lock.key)) == 1 then
    -- The job that the rerun waited for has lost its lock.
    local rerun = accept_rerun(lock, jid, job, queue, ties)
    free_lock(key)
    release_rerun(lock.key, redis.call("GET", rerun_key(lock.key)))
    return rerun
  end
  take_lock(key, lock, jid, due)
end
