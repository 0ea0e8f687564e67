--#include retries.lua
--#include ../statistics/lua/depth.lua

local function may_be_queued(queue, since)
  -- A server stamps the jobs that it moves by its own reading of Redis's clock.
  local LEEWAY = 1000
  local size, longest_wait = depth_of(queue)
  return size > 0 and (longest_wait < 0 or now - longest_wait <= since + LEEWAY)
end

-- Another tool may delete a job. An overdue one is taken for that, unless it can still be waiting. `entry` has the
-- hash's fields.
local function is_last_job_lost(entry)
  local MOST_QUEUES = 1000
  if not entry.busyUntil or tonumber(entry.busyUntil) > now then
    return false
  end
  local has_moved = entry.moved == entry.jid
  for _, queue in ipairs(has_moved and redis.call("SRANDMEMBER", prefix .. "queues", MOST_QUEUES) or { entry.queue }) do
    if may_be_queued(queue, entry.busyUntil - CRON_PATIENCE) then
      return false
    end
  end
  return not (has_moved and redis.call("EXISTS", own .. "gated") == 1)
end

local function read_cron_entry(name)
  local fields, entry = redis.call("HGETALL", cron_key(name)), {}
  for i = 1, #fields, 2 do
    entry[fields[i]] = fields[i + 1]
  end
  return entry
end

-- Returns the entry's last job, if that is unfinished. A cancelled one may not be met for weeks.
local function unfinished_cron_job(entry)
  if entry.busyUntil and not is_marked(entry.jid) and not is_last_job_lost(entry) then
    return { jid = entry.jid, due = entry.busyUntil - CRON_PATIENCE, is_retry = entry.putOff == entry.jid }
  end
end
