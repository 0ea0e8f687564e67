#!lua flags=allow-oom
-- What becomes of a batch after it was opened. Its creator may "extend" its lease, and then "seal" or "abandon"
-- it, and an operator may "cancel" it. Returns "ok", or "unknown" if there is no such batch.
--#include cancel.lua

local id, action, lease = unpack(ARGV)
local batch = Batch.load(id)

if not batch then
  return "unknown"
elseif action == "cancel" then
  cancel_batch(batch)
elseif not batch.is_open then
  return "ok"
elseif action == "seal" then
  batch:seal()
  batch:review()
elseif action == "abandon" and batch:counts().total == 0 then
  Batch.delete(id)
else
  redis.call("HSET", batch.key, "openUntil", math.floor(action == "extend" and now + lease or now))
  batch:renew()
end
return "ok"
