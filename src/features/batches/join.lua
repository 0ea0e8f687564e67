-- Takes in a batch's callbacks and members as they are enqueued.
--#include batch.lua
--#include ../../store/lua/hooks.lua

function hooks.diverts.callback(tie, jid, job, queue, _, ties)
  local batch = Batch.load(tie.batch)
  if batch then
    -- It gets its times when it is enqueued.
    local opening = string.match(job, '^(.*),"created_at":')
    local callback = { opening = opening, queue = queue, ties = ties, timing = tie.timing }
    redis.call("HSET", batch.key, tie.on, jid, tie.on .. ":job", cjson.encode(callback))
  end
  return true
end

function hooks.diverts.batch(id)
  local batch = Batch.load(id)
  return batch and batch.is_cancelled
end

-- A job that comes after the batch's last end is no member, and still runs.
function hooks.added.batch(id, jid, _, _, due)
  local batch = Batch.load(id)
  if batch and not batch:is_over() then
    batch:enter("pending", jid)
    redis.call("HINCRBY", batch.key, "total", 1)
    batch:await(jid, due)
  end
end
