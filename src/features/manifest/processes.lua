#!lua flags=no-writes
-- Returns the next cursor ("0" at the end), and JSON for each live process of a page: its identity and fields.
--#include live.lua

-- A key of another type is some other program's.
local page, processes = redis.pcall("SSCAN", prefix .. "processes", ARGV[1], "COUNT", 100), {}
for _, identity in ipairs(page[2] or {}) do
  local fields = profile_of(identity)
  if fields.info then
    processes[#processes + 1] = cjson.encode({ identity = identity, fields = fields })
  end
end
return { page[1] or "0", processes }
