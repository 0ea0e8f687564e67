-- What one call reads. It stops at whichever comes first, and so holds Redis for a few milliseconds.
local MOST_JOBS = 500
local MOST_BYTES = 256 * 1024

-- Nothing tells a job's size without reading it, so jobs are read a few at a time, and large ones singly.
local function next_step(jobs, bytes)
  return (jobs == 0 or bytes / jobs > MOST_BYTES / 16) and 1 or 8
end
