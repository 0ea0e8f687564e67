#!lua flags=no-writes
-- Scans the keys for jobs that are on no listed shelf. Returns the next cursor ("0" at the end), and a pair: the
-- jids of the callbacks and twins that wait to be enqueued, and the queues that Sidekiq's list lacks.
--#include ../batches/batch.lua
--#include ../../store/lua/scan.lua

local LONGEST_JID = 200

local jids, queues = {}, {}
local cursor, names = scan_keys(ARGV[1], prefix)
for _, name in ipairs(names) do
  local key, queue = prefix .. name, string.match(name, "^queue:(.+)")
  if queue and redis.call("SISMEMBER", prefix .. "queues", queue) == 0 then
    queues[#queues + 1] = queue
  elseif string.find(name, "^yardmaster:twin:") then
    jids[#jids + 1] = string.match(redis.call("GETRANGE", key, 0, LONGEST_JID), "%S+")
  elseif string.find(name, "^yardmaster:batch:%x+$") then
    for _, callback in ipairs(Batch.CALLBACKS) do
      if redis.call("HEXISTS", key, callback .. ":job") == 1 then
        jids[#jids + 1] = redis.call("HGET", key, callback)
      end
    end
  end
end
return { cursor, { jids, queues } }
