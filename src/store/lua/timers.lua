--#include keys.lua
--#include clock.lua

-- Schedulers look at least once a second, so they learn of any later job in time by themselves.
local SCHEDULER_HORIZON = 2000

local function notify(message)
  redis.pcall("PUBLISH", own .. "notices", message)
end

-- Call before adding a job due at `due` to `set`. Schedulers hear of it only after the script has ended.
local function alert_schedulers(set, due)
  if due < now + SCHEDULER_HORIZON and redis.call("ZCOUNT", set, "-inf", seconds(due)) == 0 then
    notify("due")
  end
end
