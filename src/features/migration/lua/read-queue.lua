#!lua flags=no-writes
-- Returns the length of a queue's list, and a slice of it.
--#include list.lua
--#include ../../../store/lua/keys.lua

local key, side, skip = queue_key(ARGV[1]), ARGV[2], tonumber(ARGV[3])

return { redis.call("LLEN", key), read_list(key, side, skip) }
