#!lua flags=allow-oom
-- The first call on each socket. It could write, so only the primary that holds the app's keys runs it.
-- Returns the version of the stored format.
--#include keys.lua

local known_format = ARGV[1]

local format = redis.call("GET", own .. "format")
if not format then
  redis.call("SET", own .. "format", known_format)
end
return format or known_format
