-- A claim is the jobs that one turn took from one queue, named "CAPSULE:TURN:QUEUE". It is a list, oldest
-- first, so that recording a thousand jobs takes one command and so does forgetting them. A job's ticket
-- is its claim and index. One that is settled before the rest leaves a marker, which keeps the indexes.
--#include process.lua
--#include ../../store/lua/place.lua
--#include ../../store/lua/hooks.lua

-- No entry in a queue can equal this, as the identity has a random part.
local function marker(identity)
  return "settled by " .. identity
end

-- The names of a process's claims, scored by time.
local function claims_key(identity)
  return own .. "claims:" .. identity
end

local function claim_key(identity, claim)
  return own .. "claim:" .. identity .. ":" .. claim
end

local function queue_of_claim(claim)
  return string.match(claim, "^[^:]*:%d+:(.*)$")
end

local function list_claim(identity, claim)
  redis.call("ZADD", claims_key(identity), seconds(now), claim)
end

local function close_claim(identity, claim)
  redis.call("DEL", claim_key(identity, claim))
  redis.call("ZREM", claims_key(identity), claim)
end

-- Returns a claim's name and its jobs, with false for the settled ones.
local function read_claim(identity, claim)
  local jobs = redis.call("LRANGE", claim_key(identity, claim), 0, -1)
  local settled = marker(identity)
  for i = 1, #jobs do
    jobs[i] = jobs[i] ~= settled and jobs[i]
  end
  return { claim, jobs }
end

-- The claim is missing only if Redis has lost writes, and then there is nothing to mark.
local function settle(identity, claim, index)
  redis.pcall("LSET", claim_key(identity, claim), index, marker(identity))
end

-- A running job's amendments are kept in its process's hash, in a field named for its ticket.
local function amendments_field(ticket)
  return "amendments:" .. ticket
end

-- Sends a claimed job on as `order` says, unless it has left already. Returns whether it did.
local function move(identity, order, edited)
  local job = redis.call("LINDEX", claim_key(identity, order.claim), order.index)
  if not job or job == marker(identity) then
    return false
  end
  place(edited or job, order.to, order.queue or queue_of_claim(order.claim), order.delay)
  settle(identity, order.claim, order.index)
  if order.tied and order.to == "dead" then
    finish(order.tied, "dead")
  elseif order.tied then
    keep_waiting(order.tied, order.delay)
  end
  return true
end
