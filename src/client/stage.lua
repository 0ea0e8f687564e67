#!lua
-- Stages one slice of a group, once. The last commits the group.
-- Takes the group's id, its lease, the slice's number, how many there are, and the runs of jobs.
-- Returns the group's state.
--#include runs.lua
--#include group.lua
--#include ../features/group-hooks.lua

local FIRST_RUN = 5

local id, lease, number, total = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local group, slices = group_keys(id)
local state, staged = unpack(redis.call("HMGET", group, "state", "staged"))
state, staged = state or "staging", tonumber(staged or 0)

if state ~= "staging" or number <= staged then
  return state
elseif number > staged + 1 then
  -- Redis has lost the slices before.
  return "abandoned"
end

-- What Redis would refuse must be found now, while the group can still be none.
read_runs(ARGV, FIRST_RUN, now)
check_targets()
if has_ties then
  admit(true)
end

local is_last = number == total
renew_group(id, is_last and COMMITTED_LEASE or lease)
redis.call("HSET", group, "state", state)
local slice = { #ARGV - FIRST_RUN + 1 }
for at = FIRST_RUN, #ARGV do
  slice[#slice + 1] = ARGV[at]
end
for _, run in ipairs(runs) do
  hold_batches(group, run.ties)
end
call_in_bulk("RPUSH", slices, slice)
redis.call("HSET", group, "staged", number)
if is_last then
  redis.call("HSET", group, "state", "committed", "committedAt", math.floor(now))
end
return is_last and "committed" or state
