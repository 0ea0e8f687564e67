#!lua flags=no-writes
-- Reads a slice of some lines, starting after a given member of the first ("" for its start).
-- Returns how many lines it has read to the end, and the members that it read of each line.
--#include line.lua

local MOST_JOBS, MOST_BYTES = 500, 256 * 1024

local jobs_left, bytes_left, slices = MOST_JOBS, MOST_BYTES, {}

for i = 2, #ARGV do
  local key = line_key(ARGV[i])
  local start = i == 2 and redis.call("ZLEXCOUNT", key, "-", "[" .. ARGV[1]) or 0
  local members = read_slice(jobs_left, bytes_left, function(skip, count)
    return redis.call("ZRANGE", key, start + skip, start + skip + count - 1)
  end)
  slices[i - 1] = members
  for _, member in ipairs(members) do
    jobs_left, bytes_left = jobs_left - 1, bytes_left - #member
  end
  if start + #members < redis.call("ZCARD", key) then
    return { i - 2, slices }
  elseif jobs_left <= 0 or bytes_left <= 0 then
    break
  end
end
return { #slices, slices }
