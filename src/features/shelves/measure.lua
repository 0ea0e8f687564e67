#!lua flags=no-writes
-- Takes a state and the names of shelves. Returns the size of each, for a set its last score, and for a queue
-- whether it may have large jobs among small ones.
--#include shelf.lua
--#include uneven.lua

-- A shorter queue is read in short steps anyway.
local LONG_QUEUE = 4000

local state, measures = ARGV[1], {}
for at = 2, #ARGV do
  local name = ARGV[at]
  local shelf = open_shelf(state, name)
  measures[at - 1] = {
    shelf.size,
    shelf.ties ~= nil and shelf.size > 0 and select(2, shelf.read(shelf.size - 1, 1))[1],
    shelf.is_list and shelf.size > LONG_QUEUE and (is_uneven(name) or is_uneven(front_of(name))),
  }
end
return measures
