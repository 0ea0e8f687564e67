#!lua flags=no-writes
-- Returns the next cursor ("0" at the end), and the claims of a page of processes, each as "PROCESS CLAIM".
--#include ../../server/lua/claims.lua

local PROCESSES_PER_PAGE = 20

local names = {}
local cursor, found = unpack(redis.call("ZSCAN", leases, ARGV[1], "COUNT", PROCESSES_PER_PAGE))
for i = 1, #found, 2 do
  for _, claim in ipairs(redis.call("ZRANGE", claims_key(found[i]), 0, -1)) do
    names[#names + 1] = found[i] .. " " .. claim
  end
end
return { cursor, names }
