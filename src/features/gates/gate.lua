-- A gate, "FAMILY/KEY", hands out permits. Its family's limit is { most, per }: `most` may be out at once,
-- and with `per`, each that was used stays out that long after its job started. A rule's limit may also
-- have `ends`, when `after` takes over. No `most` means no limit.
--#include ../../store/lua/bell.lua
--#include ../../store/lua/bulk.lua
--#include ../../store/lua/expiry.lua

-- The limits of rules, and of workers that have jobs waiting.
local limits_key = own .. "limits"
local gate_key_start = own .. "gate:"

-- The server that returns a permit is the first to ask for it again, and would starve the queues of other
-- servers. So a queue that has had a shared gate to itself for this many milliseconds stands back briefly.
local LONGEST_SPELL, STAND_BACK = 100, 20

-- What this call has read, by family and by gate.
local known_limits, known_gates = {}, {}
-- The gates that are still to be saved, and the queues that may have jobs to start now.
local changed_gates, stirred_queues = {}, {}

local function family_of(gate)
  return string.sub(gate, 1, string.find(gate, "/", 1, true) - 1)
end

-- The gates at which a queue's jobs wait, scored by when each opens. One that only a returned permit can
-- open is not in it, so a waiting job is never polled.
local function ready_key(queue)
  return own .. "ready:" .. queue
end

local function stored_limit(family)
  return cjson.decode(redis.call("HGET", limits_key, family) or "{}")
end

local function limit_of(gate)
  local family = family_of(gate)
  if not known_limits[family] then
    local limit = stored_limit(family)
    known_limits[family] = limit.ends and limit.ends <= now and (limit.after or {}) or limit
  end
  return known_limits[family]
end

-- A gate's state is one string of JSON, so that one command can read, or write, those of hundreds of keys:
--   held           how many permits are out. A gate that has nothing else is just this number.
--   queues         for each queue with lines waiting here, when its spell began, or 0
--   paused_until   the end of a `pauseKey`
local function load_gates(gates)
  local keys = {}
  for i = 1, #gates do
    keys[i] = gate_key_start .. gates[i]
  end
  for i, json in ipairs(call_in_bulk("MGET", nil, keys) or {}) do
    if not known_gates[gates[i]] then
      local state = json and (tonumber(json) or cjson.decode(json)) or 0
      known_gates[gates[i]] = type(state) == "table" and state or { held = state, queues = {} }
    end
  end
end

local function gate_state(gate)
  if not known_gates[gate] then
    load_gates({ gate })
  end
  return known_gates[gate]
end

-- The state, for a change that `save_gates` will write.
local function changing(gate)
  changed_gates[gate] = gate_state(gate)
  return changed_gates[gate]
end

local function is_busy(state)
  return state.held > 0 or next(state.queues) ~= nil
end

local function save_gates()
  local busy, idle = {}, {}
  for gate, state in pairs(changed_gates) do
    local key, is_paused = gate_key_start .. gate, (state.paused_until or 0) > now
    if is_busy(state) then
      busy[#busy + 1] = key
      busy[#busy + 1] = (is_paused or next(state.queues)) and cjson.encode(state) or state.held
    elseif is_paused then
      redis.call("SET", key, cjson.encode(state))
      expire_at(key, state.paused_until)
    else
      idle[#idle + 1] = key
    end
  end
  call_in_bulk("MSET", nil, busy)
  call_in_bulk("DEL", nil, idle)
  changed_gates = {}
end

local function is_shared(gate)
  local queues = gate_state(gate).queues
  return next(queues, (next(queues))) ~= nil
end

-- `queue`, whose spell began at `began`, has just had permits.
local function continue_spell(gate, queue, began)
  local queues = changing(gate).queues
  for each in pairs(queues) do
    queues[each] = each ~= queue and 0 or now - began < LONGEST_SPELL and began or math.floor(now)
  end
end

local function change_held(gate, change)
  local state = changing(gate)
  state.held = math.max(state.held + change, 0)
end

-- The times of a rate's recent starts, oldest first.
local function starts_key(gate)
  return own .. "starts:" .. gate
end

local function record_starts(gate, count, per)
  local stamp, stamps = string.format("%d", math.ceil(now)), {}
  for i = 1, count do
    stamps[i] = stamp
  end
  call_in_bulk("RPUSH", starts_key(gate), stamps)
  persist_until(starts_key(gate), now + per + 1)
end

-- Forgets the starts that have left the window, and returns how many remain.
local function starts_within(gate, per)
  local key = starts_key(gate)
  local count = redis.call("LLEN", key)
  local first, last = 0, count
  while first < last do
    local probe = first == 0 and 0 or math.floor((first + last) / 2)
    if redis.call("LINDEX", key, probe) + per <= now then
      first = probe + 1
    else
      last = probe
    end
  end
  if first > 0 then
    redis.call("LTRIM", key, first, -1)
  end
  return count - first
end

-- Returns how many permits are free, and when one will be, unless that takes the return of one.
local function room_at(gate)
  local state, limit = gate_state(gate), limit_of(gate)
  if (state.paused_until or 0) > now then
    return 0, state.paused_until
  end
  local unheld = (limit.most or math.huge) - state.held
  local used = limit.per and unheld > 0 and starts_within(gate, limit.per) or 0
  if unheld > used then
    return unheld - used, now
  elseif unheld > 0 then
    return 0, math.min(redis.call("LINDEX", starts_key(gate), used - unheld) + limit.per, limit.ends or math.huge)
  end
  return 0, limit.ends
end

-- Call after anything that changes when a gate opens, or who waits at it.
local function reschedule(gate)
  local queues = gate_state(gate).queues
  if next(queues) == nil then
    return
  end
  local room, opens = room_at(gate)
  for queue, began in pairs(queues) do
    if not opens then
      redis.call("ZREM", ready_key(queue), gate)
    else
      local delay = began > 0 and opens - began >= LONGEST_SPELL and is_shared(gate) and STAND_BACK or 0
      -- A gate that was open already keeps its turn.
      redis.call("ZADD", ready_key(queue), room > 0 and "LT" or "CH", string.format("%.3f", opens + delay), gate)
      stirred_queues[queue] = true
    end
  end
end

local function pause_gate(gate, ms)
  local state = changing(gate)
  state.paused_until = math.max(state.paused_until or 0, math.ceil(now + ms))
  reschedule(gate)
end
