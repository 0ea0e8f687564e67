#!lua flags=no-writes
-- Counts the jobs that processes hold, dead ones too, from the process at the given rank on.
-- Returns the count, and the rank to go on from, or 0 at the end.
--#include ../../../server/lua/claims.lua

local MOST_CLAIMS = 1500

local rank, claims_seen, jobs = tonumber(ARGV[1]), 0, 0
-- By name, as the order of the leases changes with every beat.
local identities = redis.call("ZRANGE", leases, 0, -1)
table.sort(identities)

while rank < #identities and claims_seen < MOST_CLAIMS do
  rank = rank + 1
  local identity = identities[rank]
  for _, claim in ipairs(redis.call("ZRANGE", claims_key(identity), 0, -1)) do
    local key = claim_key(identity, claim)
    local size = redis.call("LLEN", key)
    jobs = jobs + size - #redis.call("LPOS", key, marker(identity), "COUNT", 0)
    claims_seen = claims_seen + 1 + size / 100
  end
end
return { jobs, rank < #identities and rank or 0 }
