-- What a turn does at the gates. errand.ts has the shapes of the request and the answer.
--#include ../../server/lua/claims.lua
--#include siding.lua

local LINES_PER_RESCAN = 300

local claimed_jobs = {}

-- Moves `jobs`, from the one at `first`, out of their claims and into their line.
local function park(turn, line, jobs, first, gate)
  local members, parked = {}, {}
  for i = first, #jobs do
    local claim, index, place_in_line, _, edited = unpack(jobs[i])
    claimed_jobs[claim] = claimed_jobs[claim] or read_claim(turn.identity, claim)[2]
    if claimed_jobs[claim][index + 1] then
      members[#members + 1] = "0"
      members[#members + 1] = place_in_line .. (edited or claimed_jobs[claim][index + 1])
      parked[#parked + 1] = jobs[i]
    end
  end
  join_line(line, members, gate)
  for _, job in ipairs(parked) do
    local claim, index, _, tied = unpack(job)
    settle(turn.identity, claim, index)
    if tied then
      keep_waiting(tied)
    end
  end
end

-- Returns how many of `jobs` may start. None may while others wait for the same gate: they take their turn in line.
local function admit(turn, gates, line, jobs)
  local room, tightest = room_in_line(gates)
  for _, gate in ipairs(gates) do
    if room > 0 and next(gate_state(gate).queues) then
      room, tightest = 0, gate
    end
  end
  local granted = math.min(room, #jobs)
  if granted > 0 then
    grant(turn, gates, granted)
  end
  if granted < #jobs then
    park(turn, line, jobs, granted + 1, tightest)
  end
  return granted
end

local function admit_all(turn, asks)
  local gates_of_ask, all_gates, granted = {}, {}, {}
  for i, ask in ipairs(asks) do
    gates_of_ask[i] = gates_of(ask[1])
    for _, gate in ipairs(gates_of_ask[i]) do
      all_gates[#all_gates + 1] = gate
    end
  end
  load_gates(all_gates)
  for i, ask in ipairs(asks) do
    granted[i] = admit(turn, gates_of_ask[i], ask[1], ask[2])
  end
  return granted
end

-- Gives a slice of the lines a new look at their limits. Returns whether there are more.
local function rescan()
  local cursor = redis.call("GET", rescan_key)
  if not cursor then
    return false
  end
  local next_cursor, lines = unpack(redis.call("SSCAN", lines_key, cursor, "COUNT", LINES_PER_RESCAN))
  for _, line in ipairs(lines) do
    for _, gate in ipairs(gates_of(line)) do
      reschedule(gate)
    end
  end
  if next_cursor == "0" then
    redis.call("DEL", rescan_key)
  else
    redis.call("SET", rescan_key, next_cursor)
  end
  return next_cursor ~= "0"
end

local function limits_of_waiting_jobs()
  local limits = {}
  for _, family in ipairs(redis.call("HKEYS", waiting_key)) do
    limits[family] = stored_limit(family)
  end
  return limits
end

function hooks.errands.gates(request, turn)
  local answer = { limits = known_limits }
  turn.called = {}
  -- First, as this saves what the rest has done even if it fails.
  table.insert(hooks.after_turn, function()
    record_grants(turn)
    settle_lines()
    answer.called, answer.alarm = turn.called[1] and turn.called, next_alarm()
  end)

  for _, line in ipairs(request.skippedLines or {}) do
    skip_gate(string.match(line, "(%S+) (.*)"))
  end
  if request.recount then
    recount(turn, request.recount)
  end
  for _, pause in ipairs(request.pauses or {}) do
    pause_gate(unpack(pause))
  end
  for family, limit in pairs(request.newLimits or {}) do
    if redis.call("HEXISTS", waiting_key, family) == 1 then
      set_limit(family, limit)
    end
  end
  if request.returned then
    take_back(turn.identity, unpack(request.returned))
  end
  for family, limit in pairs(request.limits or {}) do
    known_limits[family], offered_limits[family] = limit, limit
  end
  for _, put_back in ipairs(request.putBacks or {}) do
    park(turn, put_back[1], put_back[2], 1)
    -- A bell might wake another server that cannot perform them.
    local worker = string.match(put_back[1], " worker:(.*)/$")
    if worker then
      notify("handover " .. worker)
    end
  end
  answer.granted = request.asks and admit_all(turn, request.asks)
  if request.review or request.newLimits then
    answer.isRescanning, answer.waitingLimits = rescan(), limits_of_waiting_jobs()
  end
  return answer
end

hooks.sidings = sidings
