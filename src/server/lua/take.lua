-- The claiming half of a turn.
--#include claims.lua
--#include shares.lua
--#include ../../store/lua/slice.lua

-- Irrational, so that its multiples never fall into step with a pattern of turns.
local COIN = math.sqrt(2)

-- A feature may keep some of a queue's jobs on a siding, and offer them again later:
--   due(turn) names the queues that have such jobs now; take(turn, queue, most, budget) returns some, and
--   whether there are more.
local function oldest_jobs(turn, queue)
  local budget, jobs, has_more = SLICE_BYTES * queue.share / turn.wanted, {}, queue.size > queue.length
  if has_more then
    -- Half each, so that neither a long queue nor a long siding starves the other.
    local most = math.max(queue.share - queue.length, math.floor(queue.share / 2 + turn.number * COIN % 1))
    jobs, has_more = hooks.sidings.take(turn, queue.name, most, budget)
  end

  local listed = read_slice(math.min(queue.share - #jobs, queue.length), budget, function(skip, count)
    local found = redis.call("LRANGE", queue.key, -skip - count, -skip - 1)
    for i = 1, #found / 2 do
      found[i], found[#found + 1 - i] = found[#found + 1 - i], found[i]
    end
    return found
  end)
  if #jobs == 0 then
    return listed, #listed, has_more
  end
  for _, job in ipairs(listed) do
    jobs[#jobs + 1] = job
  end
  return jobs, #listed, has_more
end

-- Returns the jobs that it claimed, and whether it left any.
local function claim_share(turn, queue, name)
  if queue.share == 0 then
    return {}, true
  end
  local jobs, listed, has_more = oldest_jobs(turn, queue)
  if #jobs > 0 then
    open_claim(turn.identity, name, jobs)
  end
  if listed > 0 then
    redis.call("LTRIM", queue.key, 0, -listed - 1)
  end
  return jobs, has_more or queue.length > listed
end

-- Returns "drained" or "more", and the claims.
local function claim_jobs(turn)
  local waiting = find_waiting(turn.queues.names, turn.queues.weights, hooks.sidings and hooks.sidings.due(turn) or {})
  local share_out = turn.queues.strict and share_in_order or share_by_weight
  share_out(waiting, turn.wanted, turn.number)

  local status, claims = "drained", {}
  for _, queue in ipairs(waiting) do
    local name = string.format("%s:%d:%s", turn.capsule, turn.number, queue.name)
    local jobs, has_more = claim_share(turn, queue, name)
    if #jobs > 0 then
      claims[#claims + 1] = { name, jobs }
    end
    if has_more then
      status = "more"
      -- One token woke one capsule. Pass it on, in case others are idle.
      if #jobs > 0 or queue.name == turn.heard then
        ring(queue.name)
      end
    end
    -- A slice cut short by its size must not let later queues overtake.
    if turn.queues.strict and has_more and #jobs < queue.share then
      break
    end
  end
  return status, claims
end
