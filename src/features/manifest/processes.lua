#!lua flags=no-writes
-- Returns JSON for each live process: its identity, and the fields of its hash.
--#include live.lua

local processes = {}
for _, identity in ipairs(redis.call("SMEMBERS", prefix .. "processes")) do
  local hash, fields = may_be_alive(identity) and redis.call("HGETALL", prefix .. identity) or {}, {}
  for i = 1, #hash, 2 do
    fields[hash[i]] = hash[i + 1]
  end
  if fields.info then
    processes[#processes + 1] = cjson.encode({ identity = identity, fields = fields })
  end
end
return processes
