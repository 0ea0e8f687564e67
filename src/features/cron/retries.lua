-- An entry's `retries` are its jobs that wait for a retry, or after RetryLater: { jid, ties, tick, due }, oldest
-- first. Its `deaths` are those that had to make room, until a server has told of them: { jid, due }. Both are JSON.
--#include entry.lua
--#include ../../store/lua/hooks.lua
--#include ../../store/lua/place.lua
--#include ../../store/lua/slice.lua
--#include ../cancellation/marks.lua

local MOST_CRON_RETRIES = 10

local function read_cron_list(name, field)
  return cjson.decode(redis.call("HGET", cron_key(name), field) or "[]")
end

local function write_cron_list(name, field, list)
  if #list > 0 then
    redis.call("HSET", cron_key(name), field, cjson.encode(list))
  else
    redis.call("HDEL", cron_key(name), field)
  end
end

-- Returns whether the list had the job.
local function unlist_cron_job(name, field, jid)
  local list = read_cron_list(name, field)
  for i, listed in ipairs(list) do
    if listed.jid == jid then
      table.remove(list, i)
      write_cron_list(name, field, list)
      return true
    end
  end
  return false
end

-- A listed job is known by its score, since a migration may change its bytes.
local function scores_near(listed)
  return seconds(listed.due - 1), seconds(listed.due + 2)
end

local function find_cron_job(set, listed)
  local MOST_LOOKED_AT = 5000
  local from, to = scores_near(listed)
  local first, count = redis.call("ZCOUNT", prefix .. set, "-inf", "(" .. from), redis.call("ZCOUNT", prefix .. set, from, to)
  local jobs = read_slice(math.min(count, MOST_LOOKED_AT), 4 * SLICE_BYTES, function(index)
    return redis.call("ZRANGE", prefix .. set, first + index, first + index)[1]
  end)
  for _, job in ipairs(jobs) do
    if string.find(job, '"jid":"' .. listed.jid .. '"', 1, true) then
      return job
    end
  end
end

local function list_cron_retry(name, retry)
  local retries = read_cron_list(name, "retries")
  local at = #retries + 1
  while at > 1 and retries[at - 1].tick > retry.tick do
    at = at - 1
  end
  table.insert(retries, at, retry)
  write_cron_list(name, "retries", retries)
end

local function bury_cron_job(name, retry, set)
  -- Only a server that has the entry tells of them, and there may be none.
  local MOST_DEATHS = 100
  local job, deaths = find_cron_job(set, retry), read_cron_list(name, "deaths")
  if not job then
    return
  end
  place(job, "dead")
  redis.call("ZREM", prefix .. set, job)
  finish({ retry.jid, retry.ties }, "dead")
  deaths[math.min(#deaths + 1, MOST_DEATHS)] = { jid = retry.jid, due = math.floor(now) }
  write_cron_list(name, "deaths", deaths)
  notify("cron " .. name)
end

-- Sends all but the newest few to the dead set. One that has been enqueued, cancelled or deleted does not count.
local function limit_cron_retries(name)
  local function has_due(set, retry)
    return redis.call("ZCOUNT", prefix .. set, scores_near(retry)) > 0
  end
  local retries, kept = read_cron_list(name, "retries"), 0
  for i = #retries > MOST_CRON_RETRIES and #retries or 0, 1, -1 do
    local retry = retries[i]
    local is_waiting = not is_marked(retry.jid) and (has_due("retry", retry) or has_due("schedule", retry))
    if is_waiting and kept < MOST_CRON_RETRIES then
      kept = kept + 1
    else
      for _, set in ipairs(is_waiting and { "retry", "schedule" } or {}) do
        bury_cron_job(name, retry, set)
      end
      unlist_cron_job(name, "retries", retry.jid)
    end
  end
end
