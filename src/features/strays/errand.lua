--#include ../../store/lua/expiry.lua
--#include ../../store/lua/hooks.lua

-- Takes "JID PROCESS", or "" for an error that was not traced. A repeated beat adds nothing.
function hooks.beat_errands.stray(stray)
  local KEPT_MS, MOST_KEPT = 86400 * 1000, 1000
  local key = own .. "strays"
  if redis.call("SCARD", key) < MOST_KEPT and redis.call("SADD", key, stray) == 1 then
    expire_at(key, now + KEPT_MS)
  end
end
