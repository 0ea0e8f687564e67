#!lua flags=no-writes
-- Reads a slice of the process set from `cursor`, and finds Sidekiq's own processes that are taking jobs.
-- Returns the next cursor, "0" at the end, and for each such process its identity and its queues.
--#include ../../store/lua/keys.lua
--#include ../../store/lua/clock.lua

-- Sidekiq beats every 5 or 10 seconds. The hash of a killed process stays for a minute.
local SILENCE_MS = 25000

local cursor = ARGV[1]

local function queues_in_use(identity)
  local json, beat, quiet = unpack(redis.call("HMGET", prefix .. identity, "info", "beat", "quiet"))
  local info = cjson.decode(json)
  local is_ours = string.find(tostring(info.version), "^yardmaster%-")
  if is_ours or quiet == "true" or beat * 1000 < now - SILENCE_MS then
    return nil
  end
  -- Sidekiq 8 lists them by capsule too.
  local queues = { unpack(info.queues or {}) }
  for _, capsule in pairs(info.capsules or {}) do
    for queue in pairs(capsule.weights) do
      queues[#queues + 1] = queue
    end
  end
  return queues
end

-- An entry that has expired or cannot be read is no running Sidekiq.
local page, found = redis.pcall("SSCAN", prefix .. "processes", cursor, "COUNT", 100), {}
for _, identity in ipairs(page[2] or {}) do
  local is_readable, queues = pcall(queues_in_use, identity)
  if is_readable and queues then
    found[#found + 1] = { identity, queues }
  end
end
return { page[1] or "0", found }
