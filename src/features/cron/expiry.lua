--#include entry.lua
--#include ../../server/lua/process.lua
--#include ../../store/lua/hooks.lua

-- After a long downtime, a server's first beat comes before its first look at the entry.
local function is_cron_served(name)
  for _, identity in ipairs(redis.call("ZRANGE", leases, 0, -1)) do
    local names = redis.call("HGET", prefix .. identity, "cron") or ""
    if string.find(" " .. names .. " ", " " .. name .. " ", 1, true) then
      return true
    end
  end
end

function hooks.expires.cron(name, key)
  if redis.call("HEXISTS", key, "paused") == 1 or is_cron_served(name) then
    keep_cron(name, now)
    return true
  end
  redis.call("ZREM", crons_key, name)
end
