#!lua flags=allow-oom
-- Returns JSON: the time, and by name the fields of each cron entry. A last job that is lost has that `result`.
--#include last-job.lua

local entries = {}
for _, name in ipairs(redis.call("ZRANGE", crons_key, 0, -1)) do
  local entry = read_cron_entry(name)
  entry.result = is_last_job_lost(entry) and "lost" or entry.result
  entries[name] = entry.terms and entry
end
return cjson.encode({ now = math.floor(now), entries = entries })
