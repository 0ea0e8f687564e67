#!lua flags=allow-oom
-- Makes a rule, from its id, its terms, and JSON with the most rules that there may be, and if it has them, its
-- lifetime and its gate's limit. Returns "added", to a resend too, or "full".
--#include rules.lua

local id, terms, settings = ARGV[1], ARGV[2], cjson.decode(ARGV[3])

local function exists()
  for _, stored in ipairs(redis.call("LRANGE", history_key, 0, -1)) do
    if string.find(stored, id, 1, true) then
      return true
    end
  end
  return redis.call("HEXISTS", rules_key, id) == 1
end

if exists() then
  return "added"
end
-- Servers do this as a rule, but there may be none.
for _, other in ipairs(redis.call("HKEYS", rules_key)) do
  retire_if_done(other)
end
if redis.call("HLEN", rules_key) >= settings.most then
  return "full"
end

local rule = { terms = terms, createdAt = next_rules_version() }
rule.expiresAt = settings.lifetime and rule.createdAt + settings.lifetime
if settings.limit then
  settings.limit.standing, settings.limit.ends = true, rule.expiresAt
  redis.call("HSET", limits_key, "rule:" .. id, cjson.encode(settings.limit))
end
redis.call("HSET", rules_key, id, cjson.encode(rule))
return "added"
