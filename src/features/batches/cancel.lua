--#include progress.lua
--#include ../job-hooks.lua

-- Long enough for servers to hear of the mark, and for the members that they abort to stop.
local CANCELLED_BATCH_GRACE = 2000

local function cancel_batch(batch)
  if batch.is_cancelled or batch:is_over() then
    return
  end
  batch.is_cancelled = true
  redis.call("HSET", batch.key, "cancelledAt", math.floor(now))
  batch:seal()

  if batch.pending > 0 then
    mark_cancelled("batch:" .. batch.id)
    -- A member is dropped when a server meets it, which may be in a week, or never. The callback does not wait.
    local counts = batch:counts()
    counts.pending, counts.dropped = 0, counts.dropped + counts.pending
    batch:call_back("onComplete", counts, CANCELLED_BATCH_GRACE)
  end
  batch:review()
end

-- A member that is scheduled or waits for a retry counts as dropped now. When it is met, it counts no more.
local function cancel_member(jid)
  local id = redis.call("GET", Batch.put_off_key(jid))
  if id and not has_expired(Batch.put_off_key(jid)) then
    hooks.finishes.batch(id, jid, "dropped")
  end
end
