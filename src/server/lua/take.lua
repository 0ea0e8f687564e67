-- The claiming half of a turn.
--#include claims.lua
--#include shares.lua
--#include ../../store/lua/slice.lua

-- Irrational, so that its multiples never fall into step with a pattern of turns.
local COIN = math.sqrt(2)

-- A feature may keep some of a queue's jobs on a siding, and offer them again later:
--   due(turn) names the queues that have such jobs now; take(turn, queue, most, budget) returns some, whether
--   there are more, and what is left of the budget.
local function take_from_siding(turn, queue, budget)
  if queue.size == queue.length then
    return {}, false, budget
  end
  -- Half each, so that neither a long queue nor a long siding starves the other.
  local most = math.max(queue.share - queue.length, math.floor(queue.share / 2 + turn.number * COIN % 1))
  return hooks.sidings.take(turn, queue.name, most, budget)
end

-- Returns the jobs that it claimed, whether it left any, and their bytes.
local function claim_share(turn, queue, name)
  local key, budget = claim_key(turn.identity, name), SLICE_BYTES * queue.share / turn.wanted
  local jobs, has_more, left = take_from_siding(turn, queue, budget)
  if #jobs > 0 then
    redis.call("RPUSH", key, unpack(jobs))
  end
  local call, source = redis.call, queue.key
  local listed, bytes = read_slice(left > 0 and math.min(queue.share - #jobs, queue.length) or 0, left, function()
    return call("LMOVE", source, key, "RIGHT", "RIGHT")
  end)
  has_more = has_more or queue.length > #listed
  if #jobs == 0 then
    return listed, has_more, bytes
  end
  for _, job in ipairs(listed) do
    jobs[#jobs + 1] = job
  end
  return jobs, has_more, budget - left + bytes
end

-- Adds to `claims`, and returns "drained" or "more".
local function claim_jobs(turn, claims)
  local waiting = find_waiting(turn.queues.names, turn.queues.weights, hooks.sidings and hooks.sidings.due(turn) or {})
  local share_out = turn.queues.strict and share_in_order or share_by_weight
  share_out(waiting, turn.wanted, turn.number)

  local status, bytes_left, at = "drained", SLICE_BYTES, 1
  -- One huge job can use up a turn, so queues take turns to go first. Their claims keep the given order.
  local first = turn.queues.strict and 0 or math.floor(turn.number * COIN % 1 * #waiting)
  for i = first, first + #waiting - 1 do
    local queue = waiting[i % #waiting + 1]
    at = i == #waiting and 1 or at
    local name = string.format("%s:%d:%s", turn.capsule, turn.number, queue.name)
    local jobs, has_more, bytes = {}, true, 0
    if queue.share > 0 and bytes_left > 0 then
      jobs, has_more, bytes = claim_share(turn, queue, name)
    end
    bytes_left = bytes_left - bytes
    if #jobs > 0 then
      list_claim(turn.identity, name)
      table.insert(claims, at, { name, jobs })
      at = at + 1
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
  return status
end
