#!lua flags=allow-oom
-- Cancels the job with the given jid, wherever it is, without looking for it. Returns nothing.
--#include marks.lua
--#include ../results/record.lua

local jid = ARGV[1]

mark_cancelled(jid)
cancel_record(jid)
