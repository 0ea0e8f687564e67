#!lua flags=allow-oom
-- Returns the jid and bytes of the first job in an entry's `deaths` that is still in the dead set.
--#include retries.lua

local name = ARGV[1]

for _, death in ipairs(read_cron_list(name, "deaths")) do
  local job = find_cron_job("dead", death)
  if job then
    return { death.jid, job }
  end
  unlist_cron_job(name, "deaths", death.jid)
end
