#!lua flags=allow-oom
-- Takes jobs from the old end of a queue's list, for as long as they are ones that the caller has judged.
-- Those that have an order are killed or deleted, and the others go to the queue's front.
-- Takes the action, the queue, how many jobs stay, those jobs, and the orders.
-- Returns how many jobs stayed, and then the indexes of the orders that it carried out.
--#include ../../features/migration/lua/step.lua
--#include orders.lua

local action, queue, staying = unpack(ARGV, FIRST_ARGUMENT, FIRST_ARGUMENT + 2)
local FIRST_STAYING = FIRST_ARGUMENT + 3
local FIRST_ORDER = FIRST_STAYING + staying
local key = queue_key(queue)

local function sort_oldest()
  local judged, stays, goes = {}, {}, {}
  for at = FIRST_STAYING, FIRST_ORDER - 1 do
    judged[ARGV[at]] = at
  end
  for at = FIRST_ORDER, #ARGV, ORDER_LENGTH do
    judged[ARGV[at]] = at
  end
  for index = 1, staying + (#ARGV + 1 - FIRST_ORDER) / ORDER_LENGTH do
    local at = judged[redis.call("LINDEX", key, -index)]
    if not at then
      break
    elseif at < FIRST_ORDER then
      stays[#stays + 1] = ARGV[at]
    else
      goes[#goes + 1] = at
    end
  end
  return stays, goes
end

return step(function()
  local stays, goes = sort_oldest()
  for _, at in ipairs(goes) do
    send_on(action, at, ARGV[at])
  end
  if #stays > 0 then
    open_front(queue)
    redis.call("LPUSH", queue_key(front_of(queue)), unpack(stays))
  end
  redis.call("LTRIM", key, 0, -#stays - #goes - 1)

  local result = { #stays }
  for i, at in ipairs(goes) do
    tell_features(action, at)
    result[i + 1] = (at - FIRST_ORDER) / ORDER_LENGTH
  end
  return json_list(result)
end)
