#!lua flags=allow-oom
-- One turn of a capsule: settles the jobs that it has finished, then claims up to `wanted` more.
-- Returns a word, a number and a list of claims:
--   "drained" or "more"  as the queues are now empty or not, with this turn's claims. So does a resend.
--   "rewound"            Redis has lost turns, and nothing was done: the last it knows, and all its claims.
--   "refused"            the turn is stale, or the process has been recovered.
--#include claims.lua
--#include shares.lua
--#include ../../store/lua/slice.lua

-- Sidekiq's: five years.
local DAILY_COUNTER_SECONDS = 157680000

local identity, capsule, turn, settlement = ARGV[1], ARGV[2], cjson.decode(ARGV[3]), cjson.decode(ARGV[4])
local LAST_FIXED_ARGUMENT = 4
local process, turn_field = process_key(identity), "turn:" .. capsule

local function read_claims(names)
  local claims = {}
  for i, name in ipairs(names) do
    claims[i] = read_claim(identity, name)
  end
  return claims
end

local function settle_finished()
  for _, job in ipairs(settlement.moves) do
    move(identity, job.claim, job.index, job.to, job.delay, job.edited and ARGV[LAST_FIXED_ARGUMENT + job.edited])
  end
  for _, entry in ipairs(settlement.settled) do
    local claim, indexes = unpack(entry)
    for _, index in ipairs(indexes) do
      settle(identity, claim, index)
    end
  end
  for _, claim in ipairs(settlement.closed) do
    close_claim(identity, claim)
  end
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

local function oldest_jobs(queue)
  return read_slice(queue.share, SLICE_BYTES * queue.share / turn.wanted, function(skip, count)
    local jobs = redis.call("LRANGE", queue.key, -skip - count, -skip - 1)
    for i = 1, #jobs / 2 do
      jobs[i], jobs[#jobs + 1 - i] = jobs[#jobs + 1 - i], jobs[i]
    end
    return jobs
  end)
end

local function claim_jobs()
  local waiting = find_waiting(turn.queues.names, turn.queues.weights)
  local share_out = turn.queues.strict and share_in_order or share_by_weight
  share_out(waiting, turn.wanted, turn.number)

  local status, claims, names = "drained", {}, {}
  for _, queue in ipairs(waiting) do
    local jobs = queue.share > 0 and oldest_jobs(queue) or {}
    if #jobs > 0 then
      local name = string.format("%s:%d:%s", capsule, turn.number, queue.name)
      open_claim(identity, name, jobs)
      redis.call("LTRIM", queue.key, 0, -#jobs - 1)
      claims[#claims + 1], names[#names + 1] = { name, jobs }, name
    end
    if queue.size > #jobs then
      status = "more"
      -- One token woke one capsule. Pass it on, in case others are idle.
      if #jobs > 0 or queue.name == turn.heard then
        ring(queue.name)
      end
    end
    -- A slice cut short by its size must not let later queues overtake.
    if turn.queues.strict and #jobs < queue.share then
      break
    end
  end
  return status, claims, names
end

local lease, last = unpack(redis.call("HMGET", process, "lease", turn_field))
last = last and cjson.decode(last) or { number = 0 }

if not lease or last.number > turn.number then
  return { "refused", last.number, {} }
elseif last.number == turn.number then
  return { "more", last.number, read_claims(last.claims) }
elseif last.number ~= turn.previous then
  return { "rewound", last.number, read_claims(redis.call("ZRANGE", claims_key(identity), 0, -1)) }
end

extend_lease(identity, lease)
settle_finished()
if settlement.suspect then
  redis.call("HSET", process, "suspect", settlement.suspect)
end

local status, claims, names = "more", {}, {}
if turn.queues then
  status, claims, names = claim_jobs()
end

redis.call("HSET", process, turn_field, cjson.encode({ number = turn.number, claims = names }))
count("stat:processed", settlement.processed)
count("stat:failed", settlement.failed)
return { status, turn.number, claims }
