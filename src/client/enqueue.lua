#!lua
-- Adds a client's jobs, all or none. Returns "added", or "repeated" if this call has been here before.
-- After the client's id and the call's number come groups: a queue, a timing ("in" or "at") and
-- its milliseconds, a count, and that many jobs, each lacking its times and closing brace.
--#include ../store/lua/bell.lua
--#include ../store/lua/timers.lua

-- Far longer than a client resends, or the network holds on to a call.
local MEMORY_SECONDS = "600"
-- Lua's stack limits the arguments of one command.
local JOBS_PER_COMMAND = 1000

local last_call, number = own .. "client:" .. ARGV[1], ARGV[2]
if tonumber(number) <= tonumber(redis.call("GET", last_call) or 0) then
  return "repeated"
end

local function read_groups()
  local groups, at = {}, 3
  while ARGV[at] do
    local queue, timing, ms, count = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
    local due = timing == "at" and tonumber(ms) or now + ms
    groups[#groups + 1] = { queue = queue, due = due > now and due, first = at + 4, last = at + 3 + count }
    at = at + 4 + count
  end
  return groups
end

local stamp = seconds(now)

local function push(group, first, last)
  local ending, jobs = ',"created_at":' .. stamp .. ',"enqueued_at":' .. stamp .. "}", {}
  for i = first, last do
    jobs[i - first + 1] = ARGV[i] .. ending
  end
  redis.call("LPUSH", queue_key(group.queue), unpack(jobs))
  announce(group.queue)
end

local function schedule(group, first, last)
  local ending, score, entries = ',"created_at":' .. stamp .. "}", seconds(group.due), {}
  for i = first, last do
    entries[#entries + 1] = score
    entries[#entries + 1] = ARGV[i] .. ending
  end
  alert_schedulers(prefix .. "schedule", group.due)
  redis.call("ZADD", prefix .. "schedule", unpack(entries))
end

local groups = read_groups()

-- Redis rolls nothing back, so a key of the wrong type has to fail the call before the first write.
for i = 2, #groups do
  redis.call(groups[i].due and "ZCARD" or "LLEN", groups[i].due and prefix .. "schedule" or queue_key(groups[i].queue))
end

for _, group in ipairs(groups) do
  local add = group.due and schedule or push
  for first = group.first, group.last, JOBS_PER_COMMAND do
    add(group, first, math.min(first + JOBS_PER_COMMAND - 1, group.last))
  end
end

redis.call("SET", last_call, number, "EX", MEMORY_SECONDS)
return "added"
