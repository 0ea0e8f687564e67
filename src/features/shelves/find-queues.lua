#!lua flags=no-writes
-- Looks at a page of the listed queues, and at any that are named after the cursor.
-- Returns the next cursor ("0" at the end), the queues that have jobs, those that are split, and those
-- that have jobs waiting at gates.
--#include ../../store/lua/front.lua
--#include ../gates/line.lua

local PAGE = 1000

local cursor, names = unpack(redis.call("SSCAN", prefix .. "queues", ARGV[1], "COUNT", PAGE))
for i = 2, #ARGV do
  names[#names + 1] = ARGV[i]
end

local filled = {}
for _, name in ipairs(names) do
  -- A key of another type is some other program's.
  local size = redis.pcall("LLEN", queue_key(name))
  if type(size) == "number" and size > 0 then
    filled[#filled + 1] = name
  end
end
return { cursor, filled, redis.call("SMEMBERS", split_queues), redis.call("HKEYS", gated_key) }
