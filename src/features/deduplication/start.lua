--#include free.lua
--#include ../../server/lua/claims.lua
--#include ../../store/lua/bulk.lua

-- If Redis has lost a job's claim, it may have lost the job, and then nothing would free a lock taken for it.
local function is_claimed(turn, claim)
  return redis.call("EXISTS", claim_key(turn.identity, claim)) == 1
end

-- For a lock that covers its job's run.
local function start_run(turn, text, jid, lock, claim)
  local holder = parse_holder(text) or is_claimed(turn, claim) and { jid = jid, due = now, batch = lock.batch }
  if holder and holder.jid == jid then
    holder.due, holder.expires, holder.renewed, holder.retries = math.min(holder.due, now), nil, nil, nil
    holder.process = lock.rerun and turn.identity
    renew_lock(lock, holder, 0)
  end
end

-- Returns for each job what `retake` needs: false if there is nothing to put back, and otherwise the lock's text
-- if that has an expiry, or else true.
local function start_all(turn, names, jids, runs)
  local keys, former, freed = {}, {}, {}
  for i, name in ipairs(names) do
    keys[i] = lock_key(name)
  end
  for i, text in ipairs(call_in_bulk("MGET", nil, keys) or {}) do
    local is_own = is_held_by(text, jids[i])
    former[i] = is_own and (string.find(text, " expires:", 1, true) and text or not runs[i])
    if runs[i] then
      start_run(turn, text, jids[i], unpack(runs[i]))
    elseif is_own then
      freed[#freed + 1] = keys[i]
    end
  end
  call_in_bulk("DEL", nil, freed)
  call_in_bulk("ZREM", expiries, freed)
  return former
end

-- For a job that did not start after all.
local function retake(turn, lock, jid, claim, former)
  local key = lock_key(lock.key)
  local present = read_holder(key)
  if present and present.jid == jid or not present and is_claimed(turn, claim) then
    local holder = former ~= true and parse_holder(former) or { jid = jid, due = now, batch = lock.batch }
    holder.lapses = nil
    keep_lock(key, lock, holder, now + lock.ttl)
  end
end

-- For a job that has waited for longer than `expires_in`. Returns when its latest twin was due, if that one has
-- not. Otherwise the job is about to be dropped, and must turn no more twins away.
local function review_overdue(name, jid, expires_in)
  for _, key in ipairs({ lock_key(name), later_key(name) }) do
    local holder = read_holder(key)
    if holder and holder.jid == jid and (holder.renewed or 0) + expires_in > now then
      return holder.renewed
    elseif holder and holder.jid == jid then
      free_lock(key)
    end
  end
  return false
end

-- screen.ts has the shapes of the request and the answer.
function hooks.errands.lock(request, turn)
  for _, entry in ipairs(request.retakes) do
    retake(turn, unpack(entry))
  end
  local renewals = {}
  for i, entry in ipairs(request.overdue) do
    renewals[i] = review_overdue(unpack(entry))
  end
  return { former = start_all(turn, request.keys, request.jids, request.runs), renewals = renewals }
end
