#!lua flags=allow-oom
-- Cancels the job or batch with the given id, wherever it is, without looking for it. Returns nothing.
--#include marks.lua
--#include ../results/record.lua
--#include ../batches/cancel.lua

local jid = ARGV[1]

if not cancel_batch(jid) then
  mark_cancelled(jid)
  cancel_record(jid)
  cancel_member(jid)
end
