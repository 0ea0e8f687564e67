#!lua flags=allow-oom
-- One step in emptying a process that is dead or leaving. It carries out the caller's `moves`, which
-- dispose of one claim, and returns the next, newest first, so that the oldest job ends up at the head.
-- Any number of callers can do this at once, and one can take over from another.
-- Returns "alive" if its lease holds, "gone" once no trace of it remains, or else "crashed" or "left". Then come the
-- number of jobs that this call moved, the claim, its jobs' amendments, the end of the lease, and who is to blame.
--#include claims.lua
--#include ../../store/lua/audit.lua
--#include ../../features/recovery-hooks.lua

local identity, step = ARGV[1], cjson.decode(ARGV[2])
local LAST_FIXED_ARGUMENT = 2
local process, profile = process_key(identity), prefix .. identity

if step.reason == "expired" and redis.call("HEXISTS", process, "lease") == 1 then
  -- Without a recent beat from anyone, Redis may only just be back; the next beat will tell.
  if tonumber(redis.call("ZSCORE", leases, identity) or 0) >= now or not has_pulse() then
    return { "alive", 0 }
  end
end
local is_first_step = redis.call("HDEL", process, "lease") == 1

-- A process that left of its own accord did not crash, whoever finishes emptying it.
if step.reason == "leaving" and redis.call("EXISTS", process) == 1 then
  redis.call("HSET", process, "left", "1")
end

local moved = 0
if step.claim then
  for _, job in ipairs(step.moves) do
    if move(identity, job, job.edited and ARGV[LAST_FIXED_ARGUMENT + job.edited]) then
      moved = moved + 1
      void_audit()
    end
  end
  close_claim(identity, step.claim)
end

local newest = redis.call("ZRANGE", claims_key(identity), -1, -1)[1]
if newest then
  local claim, amendments, tickets = read_claim(identity, newest), {}, {}
  for i, job in ipairs(claim[2]) do
    local ticket = job and newest .. " " .. i - 1
    amendments[i] = ticket and redis.call("HGET", process, amendments_field(ticket))
    tickets[#tickets + 1] = ticket or nil
  end
  -- A job that runs on has no claim, and may be the one that crashed.
  local is_alone = #tickets == 1 and redis.call("HEXISTS", process, "overruns") == 0
  if is_first_step and is_alone and redis.call("ZCARD", claims_key(identity)) == 1 then
    redis.call("HSET", process, "trial", tickets[1])
  end
  local left, blame, trial = unpack(redis.call("HMGET", process, "left", "blame", "trial"))
  local lease_end = redis.call("ZSCORE", leases, identity)
  return { left and "left" or "crashed", moved, claim, amendments, lease_end, blame or trial and "alone " .. trial }
end

for _, hook in ipairs(hooks.after_process) do
  hook(identity)
end
redis.call("DEL", process, profile, profile .. ":work", profile .. ":workers", profile .. "-signals")
redis.pcall("SREM", prefix .. "processes", identity)
redis.call("ZREM", leases, identity)
return { "gone", moved }
