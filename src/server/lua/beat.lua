#!lua flags=allow-oom
-- Renews a process's lease, or grants its first, and writes what Sidekiq's tools show of it.
-- Returns JSON: { recovered } alone, or the time, the epoch, a waiting signal, processes to recover,
-- whether housekeeping is due, the error if queues cannot be listed, and the errands' answers.
--#include process.lua
--#include ../../store/lua/bell.lua
--#include ../../store/lua/expiry.lua
--#include ../../store/lua/hooks.lua
--#include ../../features/beat-hooks.lua

-- Sidekiq's.
local PROFILE_SECONDS = 60
local MOST_RECOVERIES, MOST_QUEUES = 20, 500
-- How long Redis remembers that a process which was taken for dead had not crashed.
local SURVIVAL_MS = 30 * 86400 * 1000

local identity, beat = ARGV[1], cjson.decode(ARGV[2])
local process, profile = process_key(identity), prefix .. identity

-- After a gap in which nobody could beat, say a restart of Redis, silence is no sign of death: everyone
-- gets a full lease to come back in. Each further gap without a beat of its own earns half as much, or
-- servers that each run for less than a lease would never recover anything.
local function forgive_gap()
  local had_pulse = has_pulse()
  redis.call("SET", pulse_key, string.format("%d", now + 2 * beat.interval))
  if not had_pulse then
    for _, other in ipairs(redis.call("ZRANGE", leases, 0, -1)) do
      local lease = redis.call("HGET", process_key(other), "lease")
      if lease then
        extend_lease(other, lease / 2 ^ (redis.call("HINCRBY", process_key(other), "gaps", 1) - 1))
      end
    end
  end
end

local function write_hash(key, fields)
  redis.call("DEL", key)
  for field, value in pairs(fields) do
    redis.call("HSET", key, field, value)
  end
  redis.call("EXPIRE", key, PROFILE_SECONDS)
end

local function write_profile()
  beat.profile.beat = seconds(now)
  write_hash(profile, beat.profile)
  redis.call("HSET", process, "profile", cjson.encode(beat.profile))
  -- Sidekiq renamed this key in 6.4.2.
  write_hash(profile .. ":work", beat.work)
  write_hash(profile .. ":workers", beat.work)
  redis.call("SADD", prefix .. "processes", identity)
end

local function list_queues()
  for _, queue in ipairs(redis.call("SRANDMEMBER", unlisted_queues, MOST_QUEUES)) do
    redis.call("SADD", prefix .. "queues", queue)
    redis.call("SREM", unlisted_queues, queue)
  end
end

if beat.joining then
  redis.call("HSET", process, "lease", beat.lease)
  if beat.joining ~= "" then
    redis.call("SET", own .. "survived:" .. beat.joining, "1")
    expire_at(own .. "survived:" .. beat.joining, now + SURVIVAL_MS)
  end
elseif redis.call("HEXISTS", process, "lease") == 0 then
  return cjson.encode({ recovered = true })
end

extend_lease(identity, beat.lease)
forgive_gap()
redis.call("HDEL", process, "gaps", "blame", "overruns")
for field, value in pairs(beat.ifEnded) do
  redis.call("HSET", process, field, value)
end
pcall(write_profile)

-- No feature's fault may cost a process its lease.
local answers = {}
for name, request in pairs(beat.errands) do
  local is_done, answer = pcall(hooks.beat_errands[name], request, beat)
  answers[name] = is_done and answer or nil
end

-- A process that sees the epoch change knows that Redis was emptied.
redis.call("SET", own .. "epoch", seconds(now), "NX")
redis.call("SET", own .. "format", beat.format, "NX")

local has_postponed_work = redis.call("EXISTS", failed_hooks, unlisted_queues) > 0
local listing_failure = has_postponed_work and select(2, pcall(list_queues))

return cjson.encode({
  now = math.floor(now),
  answers = answers,
  epoch = redis.call("GET", own .. "epoch"),
  needsHousekeeping = redis.call("ZCOUNT", expiries, "-inf", now) > 0 or has_postponed_work,
  listingError = listing_failure and error_text(listing_failure) or nil,
  signal = redis.call("RPOP", profile .. "-signals") or nil,
  expired = table.concat(redis.call("ZRANGE", leases, "-inf", now - 1, "BYSCORE", "LIMIT", 0, MOST_RECOVERIES), " "),
})
