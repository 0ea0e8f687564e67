#!lua
-- Adds a client's jobs, all or none. A call that has been here before adds nothing, and gets the same reply.
-- Returns "added", or if some were dropped as duplicates, JSON that gives for each the jid that stands.
--
-- After the client's id and the call's number come runs of similar jobs, each as six arguments: the queue; "in" or
-- "at"; the milliseconds; the start of their JSON; a line for each job, with the rest of its JSON from the jid on,
-- less the times; and a line of ties for each job, or nothing.
--#include ../store/lua/bell.lua
--#include ../store/lua/bulk.lua
--#include ../store/lua/expiry.lua
--#include ../store/lua/timers.lua

-- Far longer than a client resends, or the network holds on to a call.
local MEMORY_MS = 600000
local FIRST_RUN, RUN_LENGTH = 3, 6
local JID_LENGTH = 24

local last_call, number = own .. "client:" .. ARGV[1], ARGV[2]
local last_number, last_reply = string.match(redis.call("GET", last_call) or "0 ", "(%d+) (.*)")
if tonumber(number) <= tonumber(last_number) then
  return last_reply
end

local stamp = time[1] .. "." .. string.sub("00000" .. time[2], -6, -4)
local created = ',"created_at":' .. stamp
local scheduled_ending, queued_ending = created .. "}", created .. ',"enqueued_at":' .. stamp .. "}"
local find, sub = string.find, string.sub
local runs, targets, target_of_key, duplicates = {}, {}, {}, {}

-- A queue or the schedule, with the arguments of the command that will add to it.
local function target_of(queue, is_scheduled)
  local key = is_scheduled and prefix .. "schedule" or queue_key(queue)
  if not target_of_key[key] then
    target_of_key[key] = { key = key, queue = queue, earliest = is_scheduled and math.huge, arguments = {} }
    targets[#targets + 1] = target_of_key[key]
  end
  return target_of_key[key]
end

local function read_run(queue, timing, ms, opening, rests, ties)
  local due = math.max(now, timing == "at" and tonumber(ms) or now + ms)
  local target = target_of(queue, due > now)
  target.earliest = target.earliest and math.min(target.earliest, due)
  return { target = target, queue = queue, due = due, opening = opening, rests = rests, ties = ties }
end

-- Returns the line that starts at `from`, and where the next one does. A lone line may be large, and is not copied.
local function line_at(text, from)
  local stop = find(text, "\n", from, true)
  if stop then
    return sub(text, from, stop - 1), stop + 1
  end
  return from == 1 and text or sub(text, from)
end

-- Lua defines functions anew at each call, so these wait for a job that has ties.
local function define_admission()
  --#include admission.lua
  return is_admitted
end

local function gather(run, is_admitted)
  local arguments, opening, rests = run.target.arguments, run.opening, run.rests
  local size, score = #arguments, run.due > now and seconds(run.due)
  local ending = score and scheduled_ending or queued_ending
  local next_rest, next_ties = 1, run.ties ~= "" and 1
  while next_rest do
    local rest, ties
    rest, next_rest = line_at(rests, next_rest)
    if next_ties then
      ties, next_ties = line_at(run.ties, next_ties)
    end
    local job = opening .. rest .. ending
    if not ties or is_admitted(run, job, sub(rest, 1, JID_LENGTH), ties) then
      if score then
        size = size + 1
        arguments[size] = score
      end
      size = size + 1
      arguments[size] = job
    end
  end
end

local function write(target)
  if target.earliest then
    alert_schedulers(target.key, target.earliest)
    call_in_bulk("ZADD", target.key, target.arguments)
  else
    call_in_bulk("LPUSH", target.key, target.arguments)
    announce(target.queue)
  end
end

local has_ties = false
for at = FIRST_RUN, #ARGV, RUN_LENGTH do
  runs[#runs + 1] = read_run(unpack(ARGV, at, at + RUN_LENGTH - 1))
  has_ties = has_ties or runs[#runs].ties ~= ""
end

-- Redis rolls nothing back, so a key of the wrong type has to fail the call before the first write.
if #targets > 1 or has_ties then
  for _, target in ipairs(targets) do
    redis.call(target.earliest and "ZCARD" or "LLEN", target.key)
  end
end

local is_admitted = has_ties and define_admission()
for _, run in ipairs(runs) do
  gather(run, is_admitted)
end
for _, target in ipairs(targets) do
  if #target.arguments > 0 then
    write(target)
  end
end

local reply = next(duplicates) and cjson.encode(duplicates) or "added"
redis.call("SET", last_call, number .. " " .. reply)
expire_at(last_call, now + MEMORY_MS)
return reply
