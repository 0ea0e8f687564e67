--#include limits.lua

-- Reads a slice of a list, from its "left" (newest first) or "right" end.
local function read_list(key, side)
  local jobs, bytes = {}, 0
  repeat
    local step, from = next_step(#jobs, bytes), #jobs
    local first = side == "left" and from or -from - step
    local found = redis.call("LRANGE", key, first, first + step - 1)
    for i = 1, #found do
      local job = found[side == "left" and i or #found + 1 - i]
      jobs[#jobs + 1], bytes = job, bytes + #job
      if bytes >= MOST_BYTES then
        return jobs
      end
    end
  until #found < step or #jobs >= MOST_JOBS
  return jobs
end
