#!lua flags=no-writes
-- Takes the names of keys, less the app's prefix. Returns their types.
--#include ../../store/lua/keys.lua

local types = {}
for i, name in ipairs(ARGV) do
  types[i] = redis.call("TYPE", prefix .. name).ok
end
return types
