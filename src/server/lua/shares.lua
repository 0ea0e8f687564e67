--#include ../../store/lua/front.lua

local GOLDEN_RATIO = 0.6180339887

-- The queues that have jobs, in the given order. One command settles the usual case, where none has.
-- Those in `sidings` also have jobs beside their list, in a number that is not known.
local function find_waiting(names, weights, sidings)
  local keys, waiting = {}, {}
  for i = 1, #names do
    keys[i] = queue_key(names[i])
  end
  local left = redis.call("EXISTS", split_queues, unpack(keys))
  local any_split = left > 0 and redis.call("EXISTS", split_queues) == 1
  for i, name in ipairs(names) do
    -- Some other program's key, of another type, must not stop the remaining queues.
    local length = (left > 0 or any_split) and tonumber(redis.pcall("LLEN", keys[i])) or 0
    -- While a migration has split a queue, its next jobs are in its front.
    if any_split then
      local head, in_front = head_key(name)
      keys[i], length = head, length + in_front
    end
    if length > 0 or sidings[name] then
      local size = sidings[name] and math.huge or length
      waiting[#waiting + 1] = { name = name, key = keys[i], length = length, size = size, weight = weights[i], share = 0 }
      left = left - math.min(length, 1)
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
