#!lua flags=allow-oom
-- Reads the records of jobs. After an address come the jids. Unless the address is empty, the process that
-- listens there will be told when each job ends.
-- Returns JSON for each job. Ask for few at a time: it stops after a slice, and leaves out the rest.
--#include ../../server/lua/process.lua
--#include ../../store/lua/slice.lua
--#include record.lua

local FIELDS = { "state", "attempt", "due", "process", "progress", "result", "error" }

local address, records, bytes = ARGV[1], {}, 0

local function read_record(jid)
  local record = {}
  for i, value in ipairs(redis.call("HMGET", record_key(jid), unpack(FIELDS))) do
    record[FIELDS[i]] = value or nil
  end
  -- A server that stops or dies has its jobs returned to their queues, and nobody tells their records.
  if record.state == "running" and redis.call("EXISTS", process_key(record.process)) == 0 then
    record.state = "waiting"
  end
  if record.state == "waiting" then
    record.state = tonumber(record.due or 0) <= now and "queued" or record.error and "retrying" or "scheduled"
  end
  return record
end

for i = 2, #ARGV do
  if UNFINISHED[record_state(ARGV[i])] and address ~= "" then
    redis.call("HSET", record_key(ARGV[i]), "waiter:" .. address, "1")
  end
  records[i - 1] = cjson.encode(read_record(ARGV[i]))
  bytes = bytes + #records[i - 1]
  if bytes >= SLICE_BYTES then
    break
  end
end
return records
