#!lua flags=no-writes
-- Returns 1 if any of these names has been cancelled.
--#include ../../features/cancellation/marks.lua

for _, name in ipairs(ARGV) do
  if is_marked(name) then
    return 1
  end
end
return 0
