-- Offers a turn the jobs whose gates have opened, with their permits.
--#include line.lua
--#include permits.lua

-- Keeps a turn to a few milliseconds, however many lines are ready.
local MOST_LINES_CALLED = 150

local lines_called, watched_queues = 0, {}

-- The gates that this server leaves to others, as a set for each queue, and how many they are in all.
local skipped_gates, skips = {}, 0

local function skip_gate(queue, gate)
  skipped_gates[queue] = skipped_gates[queue] or {}
  skipped_gates[queue][gate], skips = true, skips + 1
end

local function first_ready(queue)
  local skipped = skipped_gates[queue]
  local ready = redis.call("ZRANGE", ready_key(queue), 0, skipped and skips or 0, "WITHSCORES")
  for i = 1, #ready, 2 do
    if not (skipped and skipped[ready[i]]) then
      return ready[i], ready[i + 1] - now
    end
  end
  return nil, nil
end

-- Scores are rounded, so a gate that opens now may seem to open a moment later.
local function is_due(wait)
  return wait and wait < 0.001
end

local function take_from_line(turn, line, gates, count, budget, called)
  local key = line_key(line)
  local members, bytes = read_slice(count, budget, function(index)
    return redis.call("ZRANGE", key, index, index)[1]
  end)
  if #members == 0 then
    return 0
  end
  local places = {}
  for i, member in ipairs(members) do
    places[i] = string.sub(member, 1, PLACE_LENGTH)
    called.jobs[#called.jobs + 1] = string.sub(member, PLACE_LENGTH + 1)
  end
  grant(turn, gates, #members)
  table.insert(turn.called, { line = line, places = places })
  -- The turn writes the claim before it ends, with nothing in between that can fail.
  redis.call("ZREMRANGEBYRANK", key, 0, #members - 1)
  count_waiting(called.queue, gates, -#members)
  return bytes
end

-- Gives the first line at `gate` its turn, and lists it again if it has jobs left. Returns the bytes taken.
local function call_line(turn, gate, share, budget, called)
  local queue, listed, bytes = called.queue, listed_key(gate, called.queue), 0
  local began, was_shared = gate_state(gate).queues[queue] or 0, is_shared(gate)
  local line, score = unpack(redis.call("ZPOPMIN", listed))
  local others = redis.call("ZCARD", listed)
  if others == 0 then
    vacate(gate, queue)
  else
    redis.call("ZREM", ready_key(queue), gate)
  end

  if line then
    local gates = gates_of(line)
    local room, tightest = room_in_line(gates)
    if room > 0 then
      local fair_share = math.ceil(math.min(share, (room_at(gate))) / (others + 1))
      bytes = take_from_line(turn, line, gates, math.min(room, fair_share), budget, called)
    end
    if redis.call("EXISTS", line_key(line)) == 0 then
      redis.call("SREM", lines_key, line)
    else
      list_line(line, queue, tightest, room == 0 and tightest == gate and score)
    end
  end
  if was_shared and bytes > 0 then
    continue_spell(gate, queue, began)
  end
  reschedule(gate)
  return bytes
end

local sidings = {}

function sidings.due(turn)
  local due, gated = {}, redis.call("HKEYS", gated_key)
  if #gated == 0 and next(stirred_queues) == nil then
    return due
  end
  local is_gated = setmetatable({}, { __index = stirred_queues })
  for _, queue in ipairs(gated) do
    is_gated[queue] = true
  end
  for _, queue in ipairs(turn.queues.names) do
    if is_gated[queue] then
      watched_queues[queue] = true
      due[queue] = is_due(select(2, first_ready(queue)))
    end
  end
  return due
end

function sidings.take(turn, queue, most, budget)
  local called = { queue = queue, jobs = {} }
  local share = math.ceil(most / math.max(redis.call("ZCOUNT", ready_key(queue), "-inf", now + 0.001), 1))
  local gate, wait = first_ready(queue)
  while is_due(wait) and #called.jobs < most and budget > 0 and lines_called < MOST_LINES_CALLED do
    lines_called = lines_called + 1
    budget = budget - call_line(turn, gate, math.min(share, most - #called.jobs), budget, called)
    gate, wait = first_ready(queue)
  end
  return called.jobs, is_due(wait), budget
end

-- Returns when this capsule should look again. Other capsules are rung for what it has left, or cannot see.
local function next_alarm()
  local alarm
  for queue in pairs(watched_queues) do
    local _, wait = first_ready(queue)
    if not is_due(wait) then
      stirred_queues[queue] = nil
      if wait and (not alarm or wait < alarm.ms) then
        alarm = { queue = queue, ms = math.ceil(wait) }
      end
    end
  end
  for queue in pairs(stirred_queues) do
    ring(queue)
  end
  return alarm
end
