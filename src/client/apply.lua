#!lua flags=allow-oom
-- Takes a group one step to its end: applies its next slice if it is committed, and otherwise abandons it, and
-- discards a slice. Takes the group's id, and from its client, the number of the slice that it wants to hear of.
-- Returns the group's state, whether it has ended, and what `add_runs` returned for that slice.
--#include runs.lua
--#include group.lua
--#include ../features/group-hooks.lua

-- Far longer than a client resends, or the network holds on to a call.
local ENDED_GROUP_MS = 600000

local id, wanted = ARGV[1], tonumber(ARGV[2] or 0)
local group, slices = group_keys(id)
local state, committed_at = unpack(redis.call("HMGET", group, "state", "committedAt"))
state = state == "committed" and state or "abandoned"

local function apply(length)
  read_runs(redis.call("LRANGE", slices, 1, length), 1, committed_at)
  local reply = add_runs()
  local number = redis.call("HINCRBY", group, "applied", 1)
  if reply ~= "added" then
    redis.call("HSET", group, "reply:" .. number, reply)
  end
end

local function advance()
  -- This comes first, so that a group that fails waits its turn.
  renew_group(id, COMMITTED_LEASE)
  redis.call("HSET", group, "state", state)
  local length = redis.call("LINDEX", slices, 0)
  if length then
    if state == "committed" then
      apply(length)
    end
    redis.call("LTRIM", slices, length + 1, -1)
  elseif release_batches(group) then
    expire_at(group, now + ENDED_GROUP_MS)
    redis.call("ZREM", staged_key, id)
  end
end

if redis.call("ZSCORE", staged_key, id) then
  advance()
end
redis.call("HDEL", group, "reply:" .. wanted - 1)
return { state, not redis.call("ZSCORE", staged_key, id), redis.call("HGET", group, "reply:" .. wanted) or "added" }
