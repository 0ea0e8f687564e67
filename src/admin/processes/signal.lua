#!lua flags=allow-oom
-- Leaves a signal for a process's next heartbeat, as Sidekiq's API does. Obeying one twice does no harm.
--#include ../../store/lua/expiry.lua

-- Sidekiq's.
local KEPT_MS = 60000

local signals, signal = prefix .. ARGV[1] .. "-signals", ARGV[2]

redis.call("LPUSH", signals, signal)
persist_until(signals, now + KEPT_MS)
