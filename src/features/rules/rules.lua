-- Rules, as rule.ts describes them. A hold or a throttle is also a gate, "rule:ID/". A rule that has ended
-- stays with the live ones until its waiting jobs have left, and then retires to the history.
--#include ../gates/line.lua

local HISTORY_LENGTH = 200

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

-- While jobs are going on at a rate, more may be about to join them.
local function is_in_use(id)
  local family = "rule:" .. id
  local gate = family .. "/"
  return waiting_in(family) > 0 or limit_of(gate).per and redis.call("EXISTS", starts_key(gate), gate_state(gate).key) > 0
end

local function retire_if_done(id)
  local rule = read_rule(id)
  if rule and has_ended(rule) and not is_in_use(id) then
    rule.hits = hits_of(id)
    redis.call("LPUSH", history_key, cjson.encode(rule))
    redis.call("LTRIM", history_key, 0, HISTORY_LENGTH - 1)
    redis.call("HDEL", rules_key, id)
    redis.call("HDEL", hits_key, id)
    redis.call("HDEL", limits_key, "rule:" .. id)
    next_rules_version()
  end
end
