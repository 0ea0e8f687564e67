#!lua flags=no-writes
-- Returns the manifests that have the given digests, in that order, or failing any, the latest one.
--#include keys.lua

local function read(digests)
  local found = {}
  for _, digest in ipairs(digests) do
    found[#found + 1] = redis.call("GET", manifest_key(digest)) or nil
  end
  return found
end

local found = read(ARGV)
return #found > 0 and found or read(redis.call("ZRANGE", manifests, -1, -1))
