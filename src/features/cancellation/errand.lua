--#include ../../store/lua/hooks.lua
--#include marks.lua

local MARKS_PER_TURN = 1000

-- Removes the marks whose jobs the server has met, and answers with the next slice of those that it lacks.
-- book.ts has the shapes of the request and the answer.
function hooks.errands.marks(request, turn)
  for _, jid in ipairs(request.met) do
    unmark(jid)
  end
  local latest = redis.call("GET", latest_mark_key) or "0"
  if latest == request.since then
    return {}
  end

  -- The server's copy starts again if Redis has lost marks, or if most of it is marks that others have met.
  local afresh = tonumber(latest) < tonumber(request.since)
    or request.known > 2 * redis.call("ZCARD", marks_key) + MARKS_PER_TURN
  local after = string.format("(%d", math.max(afresh and 0 or request.since, oldest_live_mark()))
  local marks = redis.call("ZRANGE", marks_key, after, "+inf", "BYSCORE", "LIMIT", 0, MARKS_PER_TURN, "WITHSCORES")
  local has_more = #marks == 2 * MARKS_PER_TURN
  if has_more then
    -- No job may start while a mark for it is still to come.
    turn.wanted = 0
  end
  return { since = has_more and marks[#marks] or latest, marks = marks[1] and marks, afresh = afresh, hasMore = has_more }
end
