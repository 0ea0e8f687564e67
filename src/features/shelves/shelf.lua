-- A shelf is one sequence of jobs, next to run first, whatever Redis keeps it in. See shelves.ts.
--#include ../../server/lua/claims.lua
--#include ../gates/line.lua

local SETS = { scheduled = "schedule", retrying = "retry", dead = "dead" }

local function read_from_right(key, skip, count, jobs)
  local found = count > 0 and redis.call("LRANGE", key, -skip - count, -skip - 1) or {}
  for i = #found, 1, -1 do
    jobs[#jobs + 1] = found[i]
  end
  return jobs
end

local function open_queue(queue)
  local key, front = queue_key(queue), queue_key(front_of(queue))
  local in_front = redis.call("LLEN", front)
  local function read(skip, count)
    local jobs = read_from_right(front, skip, math.min(count, in_front - skip), {})
    return read_from_right(key, math.max(skip - in_front, 0), count - #jobs, jobs)
  end
  return { size = in_front + redis.call("LLEN", key), read = read, is_list = true }
end

-- It reads no job until it is asked to, since a claim may have megabytes of them.
local function open_claimed(name)
  local identity, claim = string.match(name, "(%S+) (.*)")
  local key, is_settled, unsettled = claim_key(identity, claim), {}, {}
  for _, index in ipairs(redis.call("LPOS", key, marker(identity), "COUNT", 0)) do
    is_settled[index] = true
  end
  for index = 0, redis.call("LLEN", key) - 1 do
    unsettled[#unsettled + 1] = not is_settled[index] and index or nil
  end
  local function read(skip, count)
    local jobs = {}
    for at = skip + 1, math.min(skip + count, #unsettled) do
      jobs[at - skip] = redis.call("LINDEX", key, unsettled[at])
    end
    return jobs
  end
  return { size = #unsettled, read = read }
end

local function open_line(line)
  local key = line_key(line)
  local function read(skip, count)
    return redis.call("ZRANGE", key, skip, skip + count - 1)
  end
  return { size = redis.call("ZCARD", key), read = read }
end

local function open_set(key, is_reversed)
  local shelf = { size = redis.call("ZCARD", key) }
  function shelf.read(skip, count)
    local found = redis.call(is_reversed and "ZREVRANGE" or "ZRANGE", key, skip, skip + count - 1, "WITHSCORES")
    local jobs, scores = {}, {}
    for i = 1, #found / 2 do
      jobs[i], scores[i] = found[2 * i - 1], found[2 * i]
    end
    return jobs, scores
  end
  -- Returns where the jobs that have this score begin, and how many they are.
  function shelf.ties(score)
    local before = is_reversed and { "(" .. score, "+inf" } or { "-inf", "(" .. score }
    return redis.call("ZCOUNT", key, unpack(before)), redis.call("ZCOUNT", key, score, score)
  end
  return shelf
end

-- Returns its `size`, and `read(skip, count)`, which gives entries and, for a set, their scores.
local function open_shelf(state, name)
  if SETS[state] then
    return open_set(prefix .. SETS[state], name == "reversed")
  end
  return ({ queued = open_queue, waiting = open_line, running = open_claimed })[state](name)
end
