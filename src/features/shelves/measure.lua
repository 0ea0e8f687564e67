#!lua flags=no-writes
-- Takes a state and the names of shelves. Returns the size of each, and for a set its last score.
--#include shelf.lua

local state, measures = ARGV[1], {}
for at = 2, #ARGV do
  local shelf = open_shelf(state, ARGV[at])
  measures[at - 1] = { shelf.size, shelf.ties and shelf.size > 0 and select(2, shelf.read(shelf.size - 1, 1))[1] }
end
return measures
