-- Where features join the core scripts. Each feature fills these in from a file of its own.
--#include keys.lua
--#include clock.lua
--#include slice.lua
--#include timers.lua

local hooks = {
  -- The three steps of an enqueue, each by the name of a tie: function(tie, jid, job, queue, due, ties).
  -- Returning true takes the job out of the enqueue, before any other tie has heard of it.
  diverts = {},
  -- Returning a jid drops the job in favour of that one.
  enqueues = {},
  -- For a job that has passed both.
  added = {},
  -- One of the next two that fails is called again later, and must then finish what it had begun.
  -- By the name of a tie: function(tie, jid, delay, ties), for a job that is still to run, in `delay` milliseconds.
  waits = {},
  -- By the name of a tie: function(tie, jid, ending), for a job that has left the system.
  finishes = {},
  -- By the name of a tie: function(tie), the bytes of the stored job that its finish would enqueue. One that has any
  -- is put off once the script has moved a slice.
  finish_bytes = {},
  -- By name: function(request, turn), run once in a turn. What it returns goes to the server, when the turn ends.
  errands = {},
  -- By name: function(request, beat), run in a heartbeat, which may be repeated or skipped.
  beat_errands = {},
  -- Functions of the turn, run once it has claimed.
  after_turn = {},
  -- Functions of an identity, run once the process holds no job.
  after_process = {},
  -- By the first part of a key's name: function(rest, key), when its time in expiry.lua has passed and it has been
  -- taken off that list. Returning true keeps the key.
  expires = {},
  -- A second source of a queue's jobs: see server/lua/take.lua.
  sidings = nil,
}

-- Lua defines a script's functions anew at each call, which for all the features takes longer than a plain turn.
-- So the busiest scripts include them inside this function, and call it with the name of a tie or an errand.
local define_feature
local is_defined = {}

local function need_feature(name)
  if define_feature and not is_defined[name] then
    is_defined[name] = true
    define_feature(name)
  end
end

-- A job's ties are what features keep for it outside its JSON, such as a lock. Jobs in a row often have the same.
local latest_text, latest_ties

local function read_ties(text)
  if text ~= latest_text then
    latest_text, latest_ties = text, cjson.decode(text)
    for name in pairs(latest_ties) do
      need_feature(name)
    end
  end
  return latest_ties
end

-- The calls of hooks that failed or were put off, by the name of the tie and the jid, for housekeeping to make.
local failed_hooks, has_failed_hooks = own .. "failed-hooks", nil
local hook_bytes, has_put_off = 0, false

local function error_text(failure)
  return type(failure) == "table" and failure.err or tostring(failure)
end

-- Returns whether the hook is done, and its error if it failed. With neither, this script has no time left for it.
local function call_hook(event, name, tie, tied, detail)
  if event == "finishes" and hooks.finish_bytes[name] then
    local is_known, bytes = pcall(hooks.finish_bytes[name], tie)
    if is_known and bytes > 0 and hook_bytes >= SLICE_BYTES then
      return false
    end
    hook_bytes = hook_bytes + (is_known and bytes or 0)
  end
  local is_done, failure = pcall(hooks[event][name], tie, tied[1], detail, tied[2])
  return is_done, not is_done and error_text(failure) or nil
end

local function tell_one(event, name, tie, tied, detail)
  local is_done, failure = call_hook(event, name, tie, tied, detail)
  if not (is_done or failure or has_put_off) then
    has_put_off = true
    notify("housekeeping")
  end
  if not is_done then
    local call = { event = event, name = name, tied = tied, detail = detail, at = math.floor(now), error = failure }
    has_failed_hooks = redis.call("HSET", failed_hooks, name .. " " .. tied[1], cjson.encode(call)) + 1
  end
  has_failed_hooks = has_failed_hooks or redis.call("EXISTS", failed_hooks)
  -- The job has moved on, so an earlier call is out of date.
  if is_done and has_failed_hooks > 0 then
    redis.call("HDEL", failed_hooks, name .. " " .. tied[1])
  end
end

-- `tied` is a job's jid and the text of its "ties" field. Any client may have written that, so a broken tie
-- stops nothing.
local function tell(event, tied, detail)
  local readable, ties = pcall(read_ties, tied[2])
  for name, tie in pairs(readable and ties or {}) do
    if hooks[event][name] then
      tell_one(event, name, tie, tied, detail)
    end
  end
end

local function keep_waiting(tied, delay)
  tell("waits", tied, delay or 0)
end

-- Every way out of the system passes here. `ending` is "done", "dead", "discarded" (it failed, and is not
-- kept), or "dropped" (someone did not want it run).
local function finish(tied, ending)
  tell("finishes", tied, ending)
end
