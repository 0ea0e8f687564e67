#!lua flags=allow-oom
-- Takes an audit's cutoff, and for each overdue batch its id and whether the audit "found" a member. Ends those
-- that have none, and keeps the others for another term. Returns nothing.
--#include ../batches/expiry.lua

for at = 2, #ARGV, 2 do
  local id, is_found = ARGV[at], ARGV[at + 1] == "found"
  -- A member that moves in a circle can be missed, but each move renews its batch.
  if tonumber(redis.call("ZSCORE", Batch.index, id) or math.huge) <= tonumber(ARGV[1]) then
    local batch = Batch.load(id)
    if not batch then
      Batch.delete(id)
    elseif is_found and batch:is_awaited() then
      batch:renew()
    else
      batch:drop_pending()
      batch:expire()
    end
  end
end
