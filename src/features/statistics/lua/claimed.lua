#!lua flags=no-writes
-- Counts the jobs that processes hold, dead ones too, from the process at the given rank on.
-- Returns the count, and the rank to go on from, or 0 at the end.
--#include claim-size.lua

local rank, jobs = tonumber(ARGV[1]), 0
-- By name, as the order of the leases changes with every beat.
local identities = redis.call("ZRANGE", leases, 0, -1)
table.sort(identities)

while rank < #identities and has_time_for_claims() do
  rank = rank + 1
  local identity = identities[rank]
  for _, claim in ipairs(redis.call("ZRANGE", claims_key(identity), 0, -1)) do
    jobs = jobs + claim_size(identity, claim)
  end
end
return { jobs, rank < #identities and rank or 0 }
