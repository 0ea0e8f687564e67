--#include ../../store/lua/clock.lua
--#include ../../store/lua/hooks.lua
--#include news.lua

local ENDED_AS = { done = "done", dead = "failed", discarded = "failed", dropped = "dropped" }

-- Any client may have written the tie, and `false` says that the job has no record.
local function is_keep(keep)
  return type(keep) == "number" and keep >= 1 and keep < 2 ^ 40 and keep % 1 == 0
end

function hooks.waits.result(keep, jid, delay)
  if is_keep(keep) then
    record_postponed_news(jid)
    update_record(jid, keep, delay, "state", "waiting", "due", string.format("%d", now + delay))
  end
end

function hooks.added.result(keep, jid, _job, _queue, due)
  hooks.waits.result(keep, jid, due - now)
end

function hooks.finishes.result(keep, jid, ending)
  if is_keep(keep) then
    record_postponed_news(jid)
    close_record(jid, keep, ENDED_AS[ending])
  end
end
