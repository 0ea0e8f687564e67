-- An audit (features/audit) shows that a job is nowhere by reading every place, in the order in which jobs flow.
--#include keys.lua

local audit_key = own .. "audit"

-- Call when moving a job against that flow, or taking one out of the middle of a queue. An audit that is
-- underway could miss a job, so it proves nothing.
local function void_audit()
  redis.pcall("HDEL", audit_key, "isSound")
end
