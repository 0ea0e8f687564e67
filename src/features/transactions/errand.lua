--#include ../../client/group.lua

-- Answers with the ids of some groups whose clients are presumed dead.
function hooks.beat_errands.staged()
  local MOST_GROUPS = 20
  local ids = redis.call("ZRANGE", staged_key, "-inf", now, "BYSCORE", "LIMIT", 0, MOST_GROUPS)
  return ids[1] and ids
end
