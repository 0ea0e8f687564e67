-- Rules, as rule.ts describes them. A hold or a throttle is also a gate, "rule:ID/". A rule that has ended
-- stays with the live ones until its waiting jobs have left, and then retires to the history.
--#include ../gates/line.lua
--#include ../../store/lua/enqueued-at.lua

local HISTORY_LENGTH = 200
-- In milliseconds: how often a pace looks for jobs that servers have yet to reach, and for how long, as
-- some queue may have no server.
local LOOK_INTERVAL, LONGEST_LOOKING = 500, 24 * 3600 * 1000

local rules_key, hits_key, history_key = own .. "rules", own .. "rules:hits", own .. "rules:history"
local rules_version_key = own .. "rules:version"

-- The version is a time, so that it is never the same again after Redis has been emptied. Returns it.
local function next_rules_version()
  local version = math.max(math.floor(now), (redis.call("GET", rules_version_key) or 0) + 1)
  redis.call("SET", rules_version_key, string.format("%d", version))
  return version
end

local function read_rule(id)
  local stored = redis.call("HGET", rules_key, id)
  return stored and cjson.decode(stored)
end

local function has_ended(rule)
  return rule.releasedAt or rule.expiresAt and rule.expiresAt <= now
end

local function hits_of(id)
  return tonumber(redis.call("HGET", hits_key, id) or 0)
end

-- It says yes if the jobs are too large to tell.
local function is_any_queued_since(time)
  local budget = SLICE_BYTES
  for _, queue in ipairs(redis.call("SMEMBERS", prefix .. "queues")) do
    -- Some other program's key may be of another type.
    local job = redis.pcall("LINDEX", queue_key(queue), -1)
    if type(job) == "string" then
      budget = budget - #job
      if budget < 0 or (enqueued_at(job) or #job > LARGEST_DECODED and 0 or math.huge) <= time then
        return true
      end
    end
  end
  return false
end

-- Jobs from before a rule's end may be far back in their queues. When the last has been claimed, it gets
-- one more interval to reach the gate.
local function awaits_stragglers(id, rule)
  if now < (rule.nextLookAt or 0) then
    return true
  elseif rule.isCaughtUp then
    return false
  end
  local ended = rule.releasedAt or rule.expiresAt
  rule.nextLookAt = math.floor(now) + LOOK_INTERVAL
  rule.isCaughtUp = now > ended + LONGEST_LOOKING or not is_any_queued_since(ended)
  redis.call("HSET", rules_key, id, cjson.encode(rule))
  return true
end

-- While jobs are going on at a rate, more may be about to join them.
local function is_in_use(id, rule)
  local family = "rule:" .. id
  local gate = family .. "/"
  if waiting_in(family) > 0 then
    return true
  end
  return limit_of(gate).per
    and (awaits_stragglers(id, rule) or is_busy(gate_state(gate)) or starts_within(gate, limit_of(gate).per) > 0)
end

local function retire_if_done(id)
  local rule = read_rule(id)
  if rule and has_ended(rule) and not is_in_use(id, rule) then
    rule.hits = hits_of(id)
    redis.call("LPUSH", history_key, cjson.encode(rule))
    redis.call("LTRIM", history_key, 0, HISTORY_LENGTH - 1)
    redis.call("HDEL", rules_key, id)
    redis.call("HDEL", hits_key, id)
    redis.call("HDEL", limits_key, "rule:" .. id)
    next_rules_version()
  end
end
