-- Live rules. A hold or a throttle is also a gate, "rule:ID/", whose limit is kept here.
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

-- Sets what an ended rule's waiting jobs have to pass. The limit goes when the last of them does.
local function let_go(id, limit)
  local family = "rule:" .. id
  known_limits[family] = limit
  if redis.call("HEXISTS", waiting_key, family) == 1 then
    redis.call("HSET", limits_key, family, cjson.encode(limit))
  else
    redis.call("HDEL", limits_key, family)
  end
  reschedule(family .. "/")
end

-- `ending` has `ended`, "released" or "expired", and may say by whom. `limit` overrides the rule's own pace.
local function end_rule(id, rule, ending, limit)
  for name, value in pairs(ending) do
    rule[name] = value
  end
  rule.endedAt, rule.hits = math.floor(now), tonumber(redis.call("HGET", hits_key, id) or 0)
  redis.call("LPUSH", history_key, cjson.encode(rule))
  redis.call("LTRIM", history_key, 0, HISTORY_LENGTH - 1)
  redis.call("HDEL", rules_key, id)
  redis.call("HDEL", hits_key, id)
  let_go(id, limit or stored_limit("rule:" .. id).after or {})
  next_rules_version()
end

local function expire_rules()
  local entries = redis.call("HGETALL", rules_key)
  for i = 1, #entries, 2 do
    local rule = cjson.decode(entries[i + 1])
    if rule.expiresAt and rule.expiresAt <= now then
      end_rule(entries[i], rule, { ended = "expired" })
    end
  end
end
