--#include free.lua

-- Each start is a lock, the jid of the job that is about to run, and whether this is its first attempt.
function hooks.errands.locks(starts)
  for _, start in ipairs(starts) do
    local lock, jid, is_first = unpack(start)
    if lock["until"] == "executing" then
      hooks.finishes.lock(lock, jid, "done")
    else
      hooks.waits.lock(lock, jid, 0)
      -- This run will see whatever a twin that came before it was to see.
      if lock.rerun and is_first and lock_holder(lock) == jid then
        redis.call("DEL", twin_key(lock))
      end
    end
  end
end
