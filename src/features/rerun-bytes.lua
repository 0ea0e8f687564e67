--#include deduplication/rerun.lua

-- Only a lock with a rerun may outlast its job: a twin that comes meanwhile joins the rerun, and is not lost.
function hooks.finish_bytes.lock(lock)
  return lock.rerun and redis.call("STRLEN", rerun_key(lock.key)) or 0
end
