-- A gate, "FAMILY/KEY", hands out permits. Its family's limit is { most, per }: `most` may be out at once,
-- and with `per`, each that was used stays out that long after its job started. A rule's limit may also
-- have `ends`, when `after` takes over. No `most` means no limit.
--#include ../../store/lua/bell.lua
--#include ../../store/lua/clock.lua

-- The limits of rules, and of workers that have jobs waiting.
local limits_key = own .. "limits"

-- The server that returns a permit is the first to ask for it again, and would starve the queues of other
-- servers. So a queue that has had a shared gate to itself for this many milliseconds stands back briefly.
local LONGEST_SPELL, STAND_BACK = 100, 20

local known_limits, known_gates, stirred_queues = {}, {}, {}

local function family_of(gate)
  return string.match(gate, "^[^/]*")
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
  local limit = known_limits[family] or stored_limit(family)
  known_limits[family] = limit
  return limit.ends and limit.ends <= now and (limit.after or {}) or limit
end

-- A hash: "held", the permits that are out, and "in:QUEUE" for each queue with lines waiting here: when its
-- spell began, or 0.
local function gate_state(gate)
  if not known_gates[gate] then
    local state = { key = own .. "gate:" .. gate, held = 0, queues = {} }
    local fields = redis.call("HGETALL", state.key)
    for i = 1, #fields, 2 do
      if fields[i] == "held" then
        state.held = tonumber(fields[i + 1])
      else
        state.queues[string.sub(fields[i], #"in:" + 1)] = tonumber(fields[i + 1])
      end
    end
    known_gates[gate] = state
  end
  return known_gates[gate]
end

local function is_shared(gate)
  local queues = gate_state(gate).queues
  return next(queues, (next(queues))) ~= nil
end

local function set_spell(gate, queue, began)
  local state = gate_state(gate)
  if state.queues[queue] ~= began then
    state.queues[queue] = began
    redis.call("HSET", state.key, "in:" .. queue, string.format("%d", began))
  end
end

-- `queue`, whose spell began at `began`, has just had permits.
local function continue_spell(gate, queue, began)
  for each in pairs(gate_state(gate).queues) do
    set_spell(gate, each, each ~= queue and 0 or now - began < LONGEST_SPELL and began or math.floor(now))
  end
end

local function change_held(gate, change)
  local state = gate_state(gate)
  state.held = math.max(state.held + change, 0)
  if state.held > 0 then
    redis.call("HSET", state.key, "held", state.held)
  else
    redis.call("HDEL", state.key, "held")
  end
end

-- The times of a rate's recent starts, oldest first.
local function starts_key(gate)
  return own .. "starts:" .. gate
end

local function record_starts(gate, count, per)
  local stamp, stamps = string.format("%d", math.ceil(now)), {}
  for i = 1, count do
    stamps[#stamps + 1] = stamp
    if i == count or #stamps == 1000 then
      redis.call("RPUSH", starts_key(gate), unpack(stamps))
      stamps = {}
    end
  end
  redis.call("PEXPIRE", starts_key(gate), per + 1)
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
  state.pause = state.pause or redis.call("PTTL", own .. "pause:" .. gate)
  if state.pause > 0 then
    return 0, now + state.pause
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
  local key = own .. "pause:" .. gate
  if redis.call("PTTL", key) < ms then
    redis.call("SET", key, "1", "PX", ms)
    gate_state(gate).pause = ms
    reschedule(gate)
  end
end
