--#include ../../store/lua/front.lua

local GOLDEN_RATIO = 0.6180339887

-- The queues that have jobs, in the given order. One command settles the usual case, where none has.
local function find_waiting(names, weights)
  local keys, waiting = {}, {}
  for i = 1, #names do
    keys[i] = queue_key(names[i])
  end
  local left = redis.call("EXISTS", split_queues, unpack(keys))
  -- While a migration has split a queue, its next jobs are in its front.
  local any_split = left > 0 and redis.call("EXISTS", split_queues) == 1
  for i = 1, #keys do
    if left == 0 and not any_split then
      break
    end
    -- Some other program's key, of another type, must not stop the remaining queues.
    local size = redis.pcall("LLEN", keys[i])
    if any_split and type(size) == "number" then
      local head, in_front = head_key(names[i])
      keys[i], size = head, size + in_front
    end
    if type(size) == "number" and size > 0 then
      waiting[#waiting + 1] = { name = names[i], key = keys[i], size = size, weight = weights[i], share = 0 }
      left = left - 1
    end
  end
  return waiting
end

local function share_in_order(waiting, wanted)
  for _, queue in ipairs(waiting) do
    queue.share = math.min(wanted, queue.size)
    wanted = wanted - queue.share
  end
end

-- Lays the queues end to end, each as long as its weight, and takes jobs at even steps along them. The
-- first step moves with every turn, so that single jobs follow the weights too. What a short queue cannot
-- supply is shared out again.
local function share_by_weight(waiting, wanted, turn)
  while wanted > 0 do
    local total = 0
    for _, queue in ipairs(waiting) do
      total = total + (queue.share < queue.size and queue.weight or 0)
    end
    if total == 0 then
      return
    end
    local steps, edge = wanted, math.floor(turn * GOLDEN_RATIO % 1 * total)
    for _, queue in ipairs(waiting) do
      if queue.share < queue.size then
        local before = math.floor(edge / total)
        edge = edge + steps * queue.weight
        local more = math.min(math.floor(edge / total) - before, queue.size - queue.share)
        queue.share, wanted = queue.share + more, wanted - more
      end
    end
  end
end
