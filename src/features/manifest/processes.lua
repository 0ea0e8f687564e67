#!lua flags=no-writes
-- Returns JSON for each live process: its identity, and the fields of its hash.
--#include live.lua

-- A key of another type is some other program's.
local processes = {}
for _, identity in ipairs(redis.pcall("SMEMBERS", prefix .. "processes")) do
  local hash, fields = may_be_alive(identity) and redis.pcall("HGETALL", prefix .. identity) or {}, {}
  for i = 1, #hash, 2 do
    fields[hash[i]] = hash[i + 1]
  end
  if fields.info then
    processes[#processes + 1] = cjson.encode({ identity = identity, fields = fields })
  end
end
return processes
