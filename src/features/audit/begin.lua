#!lua flags=allow-oom
-- Begins the audit with the given id, if one is due. Takes the id, and how old a mark has to be.
-- Returns the time up to which marks and overdue batches are audited, in milliseconds, or nothing.
--#include state.lua
--#include ../batches/batch.lua
--#include ../cancellation/marks.lua

local id, cutoff = ARGV[1], math.floor(now - ARGV[2])
local next_at, checked = unpack(redis.call("HMGET", audit_key, "nextAt", "checked"))

persist_marks()
local new_marks = redis.call("ZCOUNT", marks_key, "(" .. (checked or 0), string.format("%d000", cutoff))
local is_due = tonumber(next_at or 0) <= now and new_marks + redis.call("ZCOUNT", Batch.index, "-inf", cutoff) > 0
if not is_due or is_obscured() then
  return false
end

redis.call("HSET", audit_key, "auditor", id, "isSound", 1)
renew_audit()
return cutoff
