#!lua flags=allow-oom
-- Reads a slice of a claim. Takes the identity, the claim's name, and a JSON list of indexes.
-- Returns the jobs at the first of those indexes, one at least, with false for any that is settled or gone.
-- It writes nothing, but is not flagged so: a replica, which may be behind, must not answer.
--#include claims.lua
--#include ../../store/lua/slice.lua

local identity, indexes = ARGV[1], cjson.decode(ARGV[3])
local key, settled = claim_key(identity, ARGV[2]), marker(identity)

local jobs = read_slice(#indexes, SLICE_BYTES, function(i)
  return redis.call("LINDEX", key, indexes[i + 1]) or settled
end)
for i, job in ipairs(jobs) do
  jobs[i] = job ~= settled and job
end
return jobs
