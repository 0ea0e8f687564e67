--#include marks.lua
--#include ../../store/lua/hooks.lua

-- Servers watch the time of the latest mark to learn of any that they lack.
function hooks.expires.cancelled()
  local has_marks = redis.call("EXISTS", marks_key) == 1
  if has_marks then
    keep_latest_mark()
  end
  return has_marks
end
