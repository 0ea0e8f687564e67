#!lua flags=no-writes
-- Returns the size and oldest wait of the first of the named queues, as many as it has the time for.
--#include depth.lua

local depths = {}
for i, queue in ipairs(ARGV) do
  local size, wait = depth_of(queue)
  -- One that ran out of budget gets a call of its own.
  if i > 1 and reading_budget <= 0 and wait < 0 then
    break
  end
  depths[i] = { size, wait }
end
return depths
