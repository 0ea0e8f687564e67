-- Jobs come as runs of similar ones, each as six arguments: the queue; "in" or "at"; the milliseconds; the start of
-- their JSON; a line for each job, with the rest of its JSON from the jid on, less the times; and a line of ties for
-- each job, or nothing. Include this file first, so that undo.lua can stand in for `redis` everywhere.
local redis = redis
--#include ../store/lua/bell.lua
--#include ../store/lua/bulk.lua
--#include ../store/lua/expiry.lua
--#include ../store/lua/timers.lua

local RUN_LENGTH = 6
local JID_LENGTH = 24

local stamp = time[1] .. "." .. string.sub("00000" .. time[2], -6, -4)
local created = ',"created_at":' .. stamp
local scheduled_ending, queued_ending = created .. "}", created .. ',"enqueued_at":' .. stamp .. "}"
local find, sub = string.find, string.sub
local runs, targets, target_of_key, duplicates, has_ties = {}, {}, {}, {}, false

-- A queue or the schedule, with the arguments of the command that will add to it.
local function target_of(queue, is_scheduled)
  local key = is_scheduled and prefix .. "schedule" or queue_key(queue)
  if not target_of_key[key] then
    target_of_key[key] = { key = key, queue = queue, earliest = is_scheduled and math.huge, arguments = {} }
    targets[#targets + 1] = target_of_key[key]
  end
  return target_of_key[key]
end

-- Reads the runs in `args`, from `first` on. Their delays count from `since`.
local function read_runs(args, first, since)
  for at = first, #args, RUN_LENGTH do
    local queue, timing, ms, opening, rests, ties = unpack(args, at, at + RUN_LENGTH - 1)
    local due = math.max(now, timing == "at" and tonumber(ms) or since + ms)
    local target = target_of(queue, due > now)
    target.earliest = target.earliest and math.min(target.earliest, due)
    runs[#runs + 1] = { target = target, queue = queue, due = due, opening = opening, rests = rests, ties = ties }
    has_ties = has_ties or ties ~= ""
  end
end

-- Returns the line that starts at `from`, and where the next one does. A lone line may be large, and is not copied.
local function line_at(text, from)
  local stop = find(text, "\n", from, true)
  if stop then
    return sub(text, from, stop - 1), stop + 1
  end
  return from == 1 and text or sub(text, from)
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

-- Redis rolls nothing back, so a key of the wrong type has to fail the call before the first job is written.
local function check_targets()
  for _, target in ipairs(targets) do
    redis.call(target.earliest and "ZCARD" or "LLEN", target.key)
  end
end

-- Gathers the jobs that features admit. If a feature fails, or in a dry run, what they wrote is undone.
local function admit(is_dry_run)
  -- Lua defines functions anew at each call, so these wait for a job that has ties.
  --#include admission.lua
  --#include ../store/lua/undo.lua
  all_or_none(is_dry_run, function()
    for _, run in ipairs(runs) do
      gather(run, is_admitted)
    end
  end)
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

-- Adds the runs that were read, all or none.
-- Returns "added", or if some were dropped as duplicates, JSON that gives for each the jid that stands.
local function add_runs()
  if #targets > 1 or has_ties then
    check_targets()
  end
  if has_ties then
    admit()
  else
    for _, run in ipairs(runs) do
      gather(run)
    end
  end
  for _, target in ipairs(targets) do
    if #target.arguments > 0 then
      write(target)
    end
  end
  return next(duplicates) and cjson.encode(duplicates) or "added"
end
