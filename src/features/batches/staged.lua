-- A batch must not complete while members are on their way to it in a staged group, though whoever adds them may
-- have died. So until the group has ended, one pending member stands for them.
--#include progress.lua

-- `ties` has a line for each job.
local function hold_batches(group, ties)
  for id in string.gmatch(ties, '"batch":"(%x+)"') do
    local batch = Batch.load(id)
    if batch and not batch:is_over() and redis.call("SADD", group .. ":batches", id) == 1 then
      batch:enter("pending", group .. id)
      redis.call("HINCRBY", batch.key, "total", 1)
    end
  end
end

-- Releases some of them. Returns whether that was all.
local function release_batches(group)
  local MOST_RELEASED = 100
  local held = group .. ":batches"
  for _, id in ipairs(redis.call("SRANDMEMBER", held, MOST_RELEASED)) do
    local batch = Batch.load(id)
    if batch then
      redis.call("HINCRBY", batch.key, "total", -1)
      finish({ group .. id, cjson.encode({ batch = id }) }, "done")
    end
    redis.call("SREM", held, id)
  end
  return redis.call("EXISTS", held) == 0
end
