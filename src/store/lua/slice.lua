local SLICE_BYTES = 2 * 1024 * 1024

-- Reads up to `most` jobs with `read(skip, count)`, which returns them in order. It goes in small steps and
-- stops near `budget` bytes, since a thousand jobs can be a hundred kilobytes or eight gigabytes.
local function read_slice(most, budget, read)
  local jobs, taken, bytes, step = {}, 0, 0, 4
  while step > 0 and taken < most do
    step = math.min(step, most - taken)
    local found = read(taken, step)
    for i = 1, #found do
      local job = found[i]
      jobs[taken + i] = job
      bytes = bytes + #job
    end
    if #found < step then
      break
    end
    taken = taken + step
    step = math.min(64, 4 * step, math.floor((budget - bytes) / (bytes / taken + 1)))
  end
  return jobs
end
