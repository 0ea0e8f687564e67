--#include keys.lua

-- Returns the next cursor ("0" at the end), and a page of the keys that begin with `start`, less that start.
local function scan_keys(cursor, start)
  local pattern = string.gsub(start, "%p", "\\%0") .. "*"
  local next_cursor, keys = unpack(redis.call("SCAN", cursor, "MATCH", pattern, "COUNT", 1000))
  for i, key in ipairs(keys) do
    keys[i] = string.sub(key, #start + 1)
  end
  return next_cursor, keys
end
