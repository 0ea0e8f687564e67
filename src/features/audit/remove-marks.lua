#!lua flags=allow-oom
-- Takes an audit's cutoff, and marks whose jobs it has shown to be nowhere. Removes those that have not been
-- made again since. Returns nothing.
--#include ../batches/expiry.lua

for at = 2, #ARGV do
  local name = ARGV[at]
  if tonumber(redis.call("ZSCORE", marks_key, name) or math.huge) <= ARGV[1] * 1000 then
    local id = string.match(name, "^batch:(%x+)$")
    local batch = id and Batch.load(id)
    if batch and batch.is_cancelled then
      batch:drop_pending()
    end
    unmark(name)
  end
end
advance_marks()
