#!lua flags=no-writes
-- Returns the next cursor ("0" at the end), and a page of the names of lines.
--#include line.lua

return redis.call("SSCAN", lines_key, ARGV[1], "COUNT", 1000)
