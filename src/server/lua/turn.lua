#!lua flags=allow-oom
-- One turn of a capsule: runs its errands, settles the jobs that it has finished, and claims more.
-- Returns a word, a number, a list of claims, and the turn's record, which has the errands' answers:
--   "drained" or "more"  as the queues are now empty or not, with this turn's claims. So does a resend.
--   "rewound"            Redis has lost turns, and nothing was done: the last it knows, and each claim's name and length.
--   "refused"            the turn is stale, or the process has been recovered.
-- A job whose move fails, say on another program's key, stays claimed, and the record has the error under "refused".
-- A turn that fails in any other way notes how far it got. Its next try goes on from there.
--#include take.lua
--#include ../../features/turn-hooks.lua

-- Sidekiq's: five years.
local DAILY_COUNTER_SECONDS = 157680000
local LAST_FIXED_ARGUMENT = 2

local turn, settlement = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local identity = turn.identity
local process, turn_field, failure_field = process_key(identity), "turn:" .. turn.capsule, "failed:" .. turn.capsule

local function read_claims(names)
  local claims = {}
  for i, name in ipairs(names) do
    claims[i] = read_claim(identity, name)
  end
  return claims
end

-- Returns the errors of the moves that failed, by ticket, and the claims that those jobs are in. Nothing if none did.
local function make_moves()
  local refused, kept
  for _, order in ipairs(settlement.moves) do
    local is_done, failure = pcall(move, identity, order, order.edited and ARGV[LAST_FIXED_ARGUMENT + order.edited])
    if not is_done then
      refused, kept = refused or {}, kept or {}
      refused[order.claim .. " " .. order.index], kept[order.claim] = error_text(failure), true
    end
  end
  return refused, kept
end

local function settle_finished(refused, kept)
  for _, ending in ipairs(settlement.endings) do
    finish(unpack(ending))
  end
  for _, entry in ipairs(settlement.settled) do
    local claim, indexes = unpack(entry)
    for _, index in ipairs(indexes) do
      if not (refused and refused[claim .. " " .. index]) then
        settle(identity, claim, index)
      end
    end
  end
  for _, claim in ipairs(settlement.closed) do
    if kept and kept[claim] then
      for index = 0, redis.call("LLEN", claim_key(identity, claim)) - 1 do
        if not refused[claim .. " " .. index] then
          settle(identity, claim, index)
        end
      end
    else
      close_claim(identity, claim)
    end
  end
  if settlement.trial then
    redis.call("HSET", process, "trial", settlement.trial)
  end
end

local function amend_running(refused)
  for _, entry in ipairs(settlement.amendments) do
    local ticket, amendments = unpack(entry)
    if amendments then
      redis.call("HSET", process, amendments_field(ticket), amendments)
    elseif not (refused and refused[ticket]) then
      redis.call("HDEL", process, amendments_field(ticket))
    end
  end
end

local function run_errand(errand)
  local command, key, reply = unpack(errand.skipIf or {})
  if command and tostring(redis.call(command, own .. key) or "") == reply then
    return nil
  end
  need_feature(errand.name)
  return hooks.errands[errand.name](errand.request, turn)
end

local function count(name, amount)
  if amount > 0 then
    local daily = prefix .. name .. ":" .. turn.day
    redis.pcall("INCRBY", prefix .. name, amount)
    if redis.pcall("INCRBY", daily, amount) == amount then
      redis.pcall("EXPIRE", daily, DAILY_COUNTER_SECONDS)
    end
  end
end

local lease, last_record, last_failure = unpack(redis.call("HMGET", process, "lease", turn_field, failure_field))
local last_number = tonumber(string.match(last_record or "0", "%d+"))

if not lease or last_number > turn.number then
  return { "refused", last_number, {} }
elseif last_number == turn.number then
  local record = string.match(last_record, " (.*)")
  return { "more", last_number, read_claims(cjson.decode(record).claims), record }
elseif last_number ~= turn.previous then
  local lengths = {}
  for i, name in ipairs(redis.call("ZRANGE", claims_key(identity), 0, -1)) do
    lengths[i] = { name, redis.call("LLEN", claim_key(identity, name)) }
  end
  return { "rewound", last_number, lengths }
end

local progress = last_failure and cjson.decode(last_failure)
if not progress or progress.number ~= turn.number then
  local record = { time = time[1] .. string.format("%06d", time[2]), claims = {}, answers = {} }
  progress = { number = turn.number, errands = 0, record = record }
elseif progress.try >= turn.try then
  return redis.error_reply(progress.error)
end
local record, status, claims = progress.record, "more", read_claims(progress.record.claims)

local function take_turn()
  for i = progress.errands + 1, #settlement.errands do
    record.answers[settlement.errands[i].name] = run_errand(settlement.errands[i])
    progress.errands = i
  end
  if not progress.isSettled then
    local refused, kept = make_moves()
    amend_running(refused)
    settle_finished(refused, kept)
    record.refused, progress.isSettled = refused, true
  end
  -- A later try claims nothing: the errands that claims rely on do not run again.
  if turn.queues and not progress.try then
    status = claim_jobs(turn, claims)
  end
end

extend_lease(identity, lease)
local is_done, failure = pcall(take_turn)
for _, hook in ipairs(hooks.after_turn) do
  local is_hook_done, hook_failure = pcall(hook, turn)
  is_done, failure = is_done and is_hook_done, failure or hook_failure
end
for i, claim in ipairs(claims) do
  record.claims[i] = claim[1]
end
if not is_done then
  progress.try, progress.error = turn.try, error_text(failure)
  redis.call("HSET", process, failure_field, cjson.encode(progress))
  return redis.error_reply(progress.error)
end

if last_failure then
  redis.call("HDEL", process, failure_field)
end
record = cjson.encode(record)
redis.call("HSET", process, turn_field, string.format("%d ", turn.number) .. record)
count("stat:processed", settlement.processed)
count("stat:failed", settlement.failed)
return { status, turn.number, claims, record }
