--#include ../../store/lua/hooks.lua
--#include marks.lua

local MARKS_PER_TURN = 3000
local MOST_SURPLUS = 1000

-- Removes the marks whose jobs the server has met, and answers with the next slice of those that it lacks,
-- and with any that it asks about.
-- book.ts has the shapes of the request and the answer.
function hooks.errands.marks(request)
  for _, jid in ipairs(request.met) do
    unmark(jid)
  end
  persist_marks()
  local latest = redis.call("GET", latest_mark_key) or "0"
  if latest == request.since and #request.asked == 0 then
    return {}
  end

  -- The server's copy starts again if Redis has lost marks, or if most of it is marks that have gone.
  local since, count = tonumber(request.since or 0), redis.call("ZCARD", marks_key)
  local afresh = tonumber(latest) < since or request.known > 2 * count + (count > 0 and MOST_SURPLUS or 0)
  local first = afresh and 0 or redis.call("ZCOUNT", marks_key, "-inf", string.format("%d", since))
  local marks = redis.call("ZRANGE", marks_key, first, first + MARKS_PER_TURN - 1)
  local has_more = first + #marks < count
  if has_more then
    latest = redis.call("ZSCORE", marks_key, marks[#marks])
  end
  for _, name in ipairs(request.asked) do
    marks[#marks + 1] = is_marked(name) and name or nil
  end
  return { since = latest, marks = marks[1] and marks, afresh = afresh, hasMore = has_more }
end
