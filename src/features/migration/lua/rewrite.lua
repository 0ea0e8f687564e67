#!lua flags=allow-oom
-- Replaces jobs of the schedule or retry set, keeping their due times.
-- After the set come two arguments a job: its bytes and its new bytes.
-- Returns the indexes of the jobs that it replaced. The others have left the set meanwhile.
--#include step.lua

local set = prefix .. ARGV[FIRST_ARGUMENT]
local FIRST_JOB = FIRST_ARGUMENT + 1

return step(function()
  local replaced = {}
  for at = FIRST_JOB, #ARGV, 2 do
    -- The score stays a string, as Lua would round it. NX keeps a twin from being merged away.
    local due = redis.call("ZSCORE", set, ARGV[at])
    if due and redis.call("ZADD", set, "NX", due, ARGV[at + 1]) == 1 then
      redis.call("ZREM", set, ARGV[at])
      replaced[#replaced + 1] = (at - FIRST_JOB) / 2
    end
  end
  return json_list(replaced)
end)
