#!lua flags=no-writes
-- Finds the due jobs that committed groups still hold, and that their clients have left for a server to apply.
-- Returns for each run of them: the queue, how many jobs, for how many milliseconds, and 1 if a feature may yet drop
-- some. If there are too many to read, the last has no queue.
--#include ../../../client/group.lua
--#include ../../../store/lua/slice.lua

local MOST_GROUPS, MOST_RUNS, RUN_LENGTH = 100, 2000, 6

local found, runs, bytes = {}, 0, 0

local function count_lines(text)
  local lines, at = 0, 0
  while at do
    lines, at = lines + 1, string.find(text, "\n", at + 1, true)
  end
  return lines
end

-- Returns whether it read them all. client/runs.lua has the form of a run.
local function read_group(slices, committed_at)
  local start, length = 0, redis.call("LINDEX", slices, 0)
  while length do
    for at = start + 1, start + length, RUN_LENGTH do
      if runs >= MOST_RUNS or bytes >= SLICE_BYTES then
        return false
      end
      local queue, timing, ms, opening, rests, ties = unpack(redis.call("LRANGE", slices, at, at + RUN_LENGTH - 1))
      local due = math.max(committed_at, timing == "at" and tonumber(ms) or committed_at + ms)
      runs, bytes = runs + 1, bytes + #opening + #rests + #ties
      if due <= now then
        found[#found + 1] = { queue, count_lines(rests), now - due, ties ~= "" }
      end
    end
    start = start + length + 1
    length = redis.call("LINDEX", slices, start)
  end
  return true
end

for i, id in ipairs(redis.call("ZRANGE", staged_key, "-inf", now, "BYSCORE", "LIMIT", 0, MOST_GROUPS)) do
  local group, slices = group_keys(id)
  local committed_at = tonumber(redis.call("HGET", group, "committedAt") or "")
  if committed_at and not read_group(slices, committed_at) or i == MOST_GROUPS then
    found[#found + 1] = { false, 0, now - (committed_at or redis.call("ZSCORE", staged_key, id)), true }
    break
  end
end
return found
