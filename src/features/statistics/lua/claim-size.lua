--#include ../../../server/lua/claims.lua

local MOST_CLAIMS = 1500

local claims_seen = 0

local function has_time_for_claims()
  return claims_seen < MOST_CLAIMS
end

-- How many of a claim's jobs are not settled.
local function claim_size(identity, claim)
  local key = claim_key(identity, claim)
  local size = redis.call("LLEN", key)
  claims_seen = claims_seen + 1 + size / 100
  return size - #redis.call("LPOS", key, marker(identity), "COUNT", 0)
end
