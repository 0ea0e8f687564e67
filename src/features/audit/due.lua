--#include state.lua
--#include ../batches/batch.lua
--#include ../cancellation/marks.lua

-- Whether there are marks or overdue batches from before `cutoff` to audit, and nothing is in the way.
local function is_audit_due(cutoff)
  local next_at, checked = unpack(redis.call("HMGET", audit_key, "nextAt", "checked"))
  persist_marks()
  local new_marks = redis.call("ZCOUNT", marks_key, "(" .. (checked or 0), string.format("%d000", cutoff))
  local has_work = new_marks + redis.call("ZCOUNT", Batch.index, "-inf", cutoff) > 0
  return has_work and tonumber(next_at or 0) <= now and not is_obscured()
end
