#!lua flags=allow-oom
-- Takes jobs from the old end of a queue's list, for as long as they are ones that the caller has judged.
-- Those that move go to the tail of their new queue, and those that stay to this queue's front.
-- After the queue come three arguments a job: its bytes, and its new queue and bytes ("" if it stays).
-- Returns the indexes of the jobs that it took. Servers may have claimed the others meanwhile.
--#include step.lua
--#include ../../../store/lua/bell.lua
--#include ../../../store/lua/front.lua

local queue = ARGV[FIRST_ARGUMENT]
local FIRST_JOB = FIRST_ARGUMENT + 1
local key, front = queue_key(queue), front_of(queue)

local function sort_oldest()
  local judged, taken, by_list = {}, {}, {}
  for at = FIRST_JOB, #ARGV, 3 do
    judged[ARGV[at]] = at
  end
  while #taken < (#ARGV - FIRST_ARGUMENT) / 3 do
    local at = judged[redis.call("LINDEX", key, -#taken - 1)]
    if not at then
      break
    end
    local stays = ARGV[at + 1] == ""
    local list = stays and front or ARGV[at + 1]
    by_list[list] = by_list[list] or {}
    table.insert(by_list[list], stays and ARGV[at] or ARGV[at + 2])
    taken[#taken + 1] = (at - FIRST_JOB) / 3
  end
  return taken, by_list
end

return step(function()
  local taken, by_list = sort_oldest()
  -- Redis rolls nothing back, so a key of the wrong type has to fail the call before the first write.
  for list in pairs(by_list) do
    redis.call("LLEN", queue_key(list))
  end
  if by_list[front] then
    open_front(queue)
  end
  for list, jobs in pairs(by_list) do
    redis.call("LPUSH", queue_key(list), unpack(jobs))
    if list ~= front then
      announce(list)
    end
  end
  redis.call("LTRIM", key, 0, -#taken - 1)
  return json_list(taken)
end)
