#!lua flags=no-writes
-- Returns the time.
--#include ../../store/lua/clock.lua

return now
