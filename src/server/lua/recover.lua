#!lua flags=allow-oom
-- One step in emptying a process that is dead or leaving. It carries out the caller's `moves`, which
-- dispose of one claim, and returns the next, newest first, so that the oldest job ends up at the head.
-- Any number of callers can do this at once, and one can take over from another.
-- Returns a word, the indexes that this call moved, the ticket of the running suspect, a claim, and its
-- jobs' amendments:
--   "crashed" or "left", with a claim; "gone" once no trace of it remains; "alive" if its lease holds.
--#include claims.lua
--#include ../../features/recovery-hooks.lua

-- Far longer than a call is resent.
local RECEIPT_SECONDS = 60

local identity, step = ARGV[1], cjson.decode(ARGV[2])
local LAST_FIXED_ARGUMENT = 2
local process, profile = process_key(identity), prefix .. identity

if step.reason == "expired" and redis.call("HEXISTS", process, "lease") == 1 then
  -- Without a recent beat from anyone, Redis may only just be back; the next beat will tell.
  if tonumber(redis.call("ZSCORE", leases, identity) or 0) >= now or not has_pulse() then
    return { "alive", {} }
  end
end
redis.call("HDEL", process, "lease")

-- A process that left of its own accord did not crash, whoever finishes emptying it.
if step.reason == "leaving" and redis.call("EXISTS", process) == 1 then
  redis.call("HSET", process, "left", "1")
end

local moved = {}
if step.claim then
  for _, job in ipairs(step.moves) do
    if move(identity, job, job.edited and ARGV[LAST_FIXED_ARGUMENT + job.edited]) then
      moved[#moved + 1] = job.index
    end
  end
  close_claim(identity, step.claim)
end

-- The caller announces the deaths that it brought about, so a resend has to report the same moves.
if step.burial then
  local receipt = own .. "burial:" .. step.burial
  if #moved > 0 then
    redis.call("SET", receipt, cjson.encode(moved), "EX", RECEIPT_SECONDS)
  end
  moved = cjson.decode(redis.call("GET", receipt) or "[]")
end

local newest = redis.call("ZRANGE", claims_key(identity), -1, -1)[1]
if newest then
  local suspect, left = unpack(redis.call("HMGET", process, "suspect", "left"))
  local claim, amendments = read_claim(identity, newest), {}
  for i, job in ipairs(claim[2]) do
    amendments[i] = job and redis.call("HGET", process, amendments_field(newest .. " " .. i - 1))
  end
  return { left and "left" or "crashed", moved, suspect, claim, amendments }
end

for _, hook in ipairs(hooks.after_process) do
  hook(identity)
end
redis.call("DEL", process, profile, profile .. ":work", profile .. ":workers", profile .. "-signals")
redis.pcall("SREM", prefix .. "processes", identity)
redis.call("ZREM", leases, identity)
return { "gone", moved }
