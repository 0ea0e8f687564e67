#!lua flags=allow-oom
-- Moves the due jobs that the caller read last time, those that are still there, and reads the next ones.
-- After the caller's identity come four arguments a job: its set, its bytes, its queue ("" for the dead
-- set) and its new bytes. Routing needs the workers' definitions, which is why this takes two calls.
-- New bytes that stop at a colon are to be completed with the time at which the job was due.
-- Returns the time, the milliseconds until there is more to do (-1 for never), due jobs by set, and the errors of
-- the sets that cannot be read.
--#include ../../store/lua/audit.lua
--#include ../../store/lua/place.lua
--#include ../../store/lua/slice.lua

local SETS = { "retry", "schedule" }
local MOST_JOBS = 500
-- How long other schedulers leave a slice to the one that read it. This only spares work: a job moves once.
local RESERVED_MS = 25
-- For a job whose queue is another program's key. It must not keep back the jobs behind it.
local RETRY_MS = 5000

local identity, reservation = ARGV[1], own .. "promoting"
local first_failure

for at = 2, #ARGV, 4 do
  local set, job, queue, edited = prefix .. ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
  local score = tonumber(redis.call("ZSCORE", set, job) or math.huge)
  -- A job that was put off comes back with the same bytes, so a slow caller may find it here again, not yet due.
  if score * 1000 <= now + 1 then
    if string.sub(edited, -1) == ":" then
      edited = edited .. seconds(math.max(score, 0) * 1000) .. "}"
    end
    local is_placed, failure = pcall(place, queue == "" and job or edited, queue == "" and "dead" or "tail", queue)
    if is_placed then
      redis.call("ZREM", set, job)
    else
      redis.call("ZADD", set, seconds(now + RETRY_MS), job)
      void_audit()
      first_failure = first_failure or failure
    end
  end
end
if first_failure then
  error(first_failure, 0)
end

local wait, due, readable, failures = math.huge, {}, {}, {}
for _, name in ipairs(SETS) do
  -- Another program's key in place of one set must not keep back the jobs of the other.
  local first = redis.pcall("ZRANGE", prefix .. name, 0, 0, "WITHSCORES")
  if first.err then
    failures[#failures + 1] = { name, first.err }
  else
    readable[#readable + 1] = name
    wait = math.min(wait, first[2] and first[2] * 1000 - now or wait)
  end
end

if wait > 0 then
  return { now, wait < 2 ^ 31 and math.ceil(wait) or -1, due, failures }
elseif (redis.call("GET", reservation) or identity) ~= identity then
  return { now, RESERVED_MS, due, failures }
end

redis.call("SET", reservation, identity, "PX", RESERVED_MS)
for i, name in ipairs(readable) do
  local count = redis.call("ZCOUNT", prefix .. name, "-inf", seconds(now))
  local jobs = read_slice(math.min(count, MOST_JOBS), SLICE_BYTES / #SETS, function(index)
    return redis.call("ZRANGE", prefix .. name, index, index)[1]
  end)
  due[i] = { name, jobs }
end
return { now, 0, due, failures }
