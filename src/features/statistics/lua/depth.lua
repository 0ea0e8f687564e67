--#include ../../../store/lua/front.lua
--#include ../../../store/lua/clock.lua
--#include ../../../store/lua/enqueued-at.lua
--#include ../../../store/lua/slice.lua

-- Entries that are no job, or have no time, are looked past up to this many.
local MOST_LOOKED_AT = 3

-- How many bytes of jobs this script may still read.
local reading_budget = SLICE_BYTES

local function oldest_wait(key)
  for position = 1, MOST_LOOKED_AT do
    local job = reading_budget > 0 and redis.call("LINDEX", key, -position)
    if not job then
      break
    end
    reading_budget = reading_budget - #job
    local at = enqueued_at(job)
    if at then
      -- Another client's clock may be ahead of Redis's.
      return math.max(0, math.floor(now - at))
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
