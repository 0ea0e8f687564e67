-- Nothing tells the size of a job deep in a list without reading it, and reading such jobs singly is slow. So the
-- list's memory has to tell whether it may have large jobs among small ones.
--#include ../../store/lua/keys.lua

-- A little more than a short step may read anyway.
local UNEVEN_BYTES = 20 * 1024 * 1024

-- Whether a list takes more memory than it would if every job were like the largest of a few.
local function outweighs_sample(key, bytes)
  local SAMPLED_JOBS, LARGE_JOB, OVERHEAD = 8, 64 * 1024, 1.25
  local size, largest = redis.call("LLEN", key), 0
  for i = 0, SAMPLED_JOBS - 1 do
    largest = math.max(largest, #redis.call("LINDEX", key, math.floor(i * size / SAMPLED_JOBS)))
    if largest > LARGE_JOB then
      return true
    end
  end
  return bytes > size * largest * OVERHEAD + UNEVEN_BYTES
end

-- Redis keeps a list in blocks of up to 8 KiB, and a larger job in a block of its own. So its estimate of the list's
-- memory, from the first few blocks, is close to the true figure however small jobs vary, but not if some are large.
local function is_uneven(list)
  local key = queue_key(list)
  local bytes = redis.pcall("MEMORY", "USAGE", key, "SAMPLES", 0)
  -- Some hosts refuse the command.
  if type(bytes) ~= "number" or bytes < UNEVEN_BYTES then
    return false
  end
  local function error_from(blocks)
    return math.abs(bytes - redis.call("MEMORY", "USAGE", key, "SAMPLES", blocks))
  end
  -- The first block is partly empty, which must count for little. And one estimate may be right by chance.
  local blocks = math.floor(bytes / UNEVEN_BYTES) * 4 + 20
  local worst = math.max(error_from(blocks), error_from(2 * blocks))
  -- The newest versions of Redis never estimate.
  return worst > UNEVEN_BYTES or worst == 0 and outweighs_sample(key, bytes)
end
