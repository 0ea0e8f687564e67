#!lua flags=allow-oom
-- Cancels the job or batch with the given id, wherever it is, without looking for it. Given "verify" too, it
-- leaves alone a batch whose jobs have all ended. Returns "job", "batch" or "ended".
--#include ../../features/cancellation/marks.lua
--#include ../../features/results/record.lua
--#include ../../features/batches/cancel.lua

local jid, verifies = ARGV[1], ARGV[2] == "verify"
local batch = Batch.load(jid)

if not batch then
  mark_cancelled(jid)
  cancel_record(jid)
  cancel_member(jid)
  return "job"
elseif verifies and batch.pending == 0 and not batch.is_open then
  return "ended"
end
cancel_batch(batch)
return "batch"
