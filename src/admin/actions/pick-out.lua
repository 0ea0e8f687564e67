#!lua flags=allow-oom
-- Carries out orders for jobs of one shelf, those that are still as the caller saw them. Of a queue, it
-- reaches only those near an end. Takes the call's id, the action, the shelf's state and name, and the orders.
-- Returns how many it carried out, to a resend too.
--#include orders.lua
--#include ../../features/shelves/shelf.lua
--#include ../../store/lua/audit.lua
--#include ../../store/lua/receipt.lua

local NEAR = 25000
local FIRST_ORDER = 5

local id, action, state, name = unpack(ARGV, 1, FIRST_ORDER - 1)

-- Each of these returns the job and a function that removes it, if it is there.
local function in_set(member, score)
  -- With another score it has been away, and come back.
  if redis.call("ZSCORE", prefix .. SETS[state], member) == score then
    return member, function()
      redis.call("ZREM", prefix .. SETS[state], member)
    end
  end
end

local function in_line(member)
  if redis.call("ZSCORE", line_key(name), member) then
    return string.sub(member, PLACE_LENGTH + 1), function()
      leave_line(name, member)
    end
  end
end

local function in_queue(member)
  for _, key in ipairs({ queue_key(front_of(name)), queue_key(name) }) do
    for _, direction in ipairs({ -1, 1 }) do
      if redis.call("LPOS", key, member, "RANK", direction, "MAXLEN", NEAR) then
        return member, function()
          redis.call("LREM", key, direction, member)
        end
      end
    end
  end
end

return once(id, function()
  local find, count = ({ queued = in_queue, waiting = in_line })[state] or in_set, 0
  for at = FIRST_ORDER, #ARGV, ORDER_LENGTH do
    local job, remove = find(ARGV[at], ARGV[at + 1])
    if job then
      if action == "kill" or state == "queued" then
        void_audit()
      end
      send_on(action, at, job)
      remove()
      tell_features(action, at)
      count = count + 1
    end
  end
  settle_lines_and_ring()
  return count
end)
