-- An order is what to do with one job, in six arguments: its member, its score, its new queue and bytes, its
-- jid and its ties. Those that do not apply are "", but a job to delete has "1" for its bytes if it may
-- still be running. See orders.ts.
--#include ../../store/lua/place.lua
--#include ../../store/lua/hooks.lua
--#include ../../features/job-hooks.lua
--#include ../../features/cancellation/marks.lua

local ORDER_LENGTH = 6

-- Writes the job of the order at `at` to its next place. Call it before removing the job from where it was.
local function send_on(action, at, job)
  if action == "kill" then
    place(job, "dead")
  elseif action ~= "delete" then
    place(ARGV[at + 3], "tail", ARGV[at + 2])
  end
end

-- Call it afterwards, since a feature may answer by enqueueing another job.
local function tell_features(action, at)
  local tied = { ARGV[at + 4], ARGV[at + 5] }
  if action == "delete" then
    unmark(tied[1])
    if ARGV[at + 3] ~= "" then
      notify("deleted " .. tied[1])
    end
  end
  if tied[2] == "" then
    return
  elseif action == "kill" or action == "delete" then
    finish(tied, action == "kill" and "dead" or "dropped")
  else
    keep_waiting(tied)
  end
end
