local SLICE_BYTES = 2 * 1024 * 1024

-- Reads up to `most` jobs with `read(index)`, from 0, and stops once it has `budget` bytes. Nothing tells a job's
-- size without reading it, and any job may be huge, so they are read singly. Returns them, and their bytes.
local function read_slice(most, budget, read)
  local jobs, bytes = {}, 0
  for i = 1, most do
    local job = read(i - 1)
    if not job then
      break
    end
    jobs[i], bytes = job, bytes + #job
    if bytes >= budget then
      break
    end
  end
  return jobs, bytes
end
