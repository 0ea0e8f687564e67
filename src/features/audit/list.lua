#!lua flags=no-writes
-- Takes "marks" or "batches", a cutoff and a cursor. Returns the next cursor ("0" at the end), and a page of the
-- marks that are older than the cutoff, or of the ids of the batches that were overdue by then.
--#include ../batches/batch.lua
--#include ../cancellation/marks.lua

local PAGE = 2000

local is_marks, cutoff, first = ARGV[1] == "marks", ARGV[2], tonumber(ARGV[3])
local key = is_marks and marks_key or Batch.index
-- One that is skipped, because earlier ones have gone meanwhile, waits for the next audit.
local count = redis.call("ZCOUNT", key, "-inf", is_marks and cutoff .. "000" or cutoff)
local last = math.min(first + PAGE, count) - 1
return { last + 1 < count and tostring(last + 1) or "0", last >= first and redis.call("ZRANGE", key, first, last) or {} }
