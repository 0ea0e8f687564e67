--#include ../../../store/lua/front.lua
--#include ../../../store/lua/clock.lua
--#include ../../../store/lua/slice.lua

local LARGEST_DECODED = 32 * 1024
-- Entries that are no job, or have no time, are looked past up to this many.
local MOST_LOOKED_AT = 3

-- How many bytes of jobs this script may still read.
local reading_budget = SLICE_BYTES

-- Of a huge job only the end is searched. Clients write the time after the arguments.
local function enqueued_at(job)
  if #job > LARGEST_DECODED then
    return tonumber(string.match(string.sub(job, -LARGEST_DECODED), '^.*"enqueued_at":%s*([%d.eE+]+)') or "")
  end
  local is_json, fields = pcall(cjson.decode, job)
  return is_json and type(fields) == "table" and type(fields.enqueued_at) == "number" and fields.enqueued_at
end

local function oldest_wait(key)
  for position = 1, MOST_LOOKED_AT do
    local job = reading_budget > 0 and redis.call("LINDEX", key, -position)
    if not job then
      break
    end
    reading_budget = reading_budget - #job
    local at = enqueued_at(job)
    if at and at > 0 then
      -- Sidekiq 8 writes milliseconds. Another client's clock may be ahead of Redis's.
      return math.max(0, math.floor(now - (at > 1e11 and at or at * 1000)))
    end
  end
  return -1
end

-- Returns how many jobs a queue has, and the milliseconds that its next one has waited, or -1 if unknown.
local function depth_of(queue)
  local size = redis.pcall("LLEN", queue_key(queue))
  -- A key of another type is some other program's.
  if type(size) ~= "number" then
    return 0, 0
  end
  local key, front_size = head_key(queue)
  return size + front_size, size + front_size > 0 and oldest_wait(key) or 0
end
