#!lua flags=no-writes
-- Compares a digest of routing rules with those of a sample of the live servers.
-- Returns "differs" if some publish their routing and none has this one, else "agrees".
--#include live.lua

local MOST_ASKED = 200

local digest, verdict = ARGV[1], "agrees"

for _, identity in ipairs(redis.call("SRANDMEMBER", prefix .. "processes", MOST_ASKED)) do
  local theirs = may_be_alive(identity) and redis.call("HGET", prefix .. identity, "routing")
  if theirs == digest then
    return "agrees"
  elseif theirs then
    verdict = "differs"
  end
end
return verdict
