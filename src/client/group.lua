-- A group is jobs that are all or none, and too many for one call. Its slices are staged one by one, where nothing
-- sees them, and the last commits it. They are then applied one by one, by its client or else by a server.
-- It is a hash:
--   state             "staging", and then "committed" or "abandoned"
--   staged, applied   how many slices have got that far
--   committedAt
--   reply:N           the duplicates in slice N, until the client has read them
-- and a list, which has for each slice the number of its arguments, and then those.
--#include ../store/lua/keys.lua
--#include ../store/lua/clock.lua

-- Short, since it does no harm if a server joins in.
local COMMITTED_LEASE = 2000

-- The unfinished groups, each by the time at which its client will be presumed dead.
local staged_key = own .. "staged"

local function group_keys(id)
  local group = own .. "client:group:" .. id
  return group, group .. ":slices"
end

local function renew_group(id, lease)
  redis.call("ZADD", staged_key, math.floor(now + lease), id)
end
