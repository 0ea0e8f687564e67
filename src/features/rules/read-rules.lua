#!lua flags=no-writes
-- Returns the time, and the rules as JSON, with their counts. With "all", the history is among them.
--#include rules.lua

local rules = ARGV[1] == "all" and redis.call("LRANGE", history_key, 0, -1) or {}
for _, id in ipairs(redis.call("HKEYS", rules_key)) do
  local rule = read_rule(id)
  rule.hits, rule.waiting = hits_of(id), waiting_in("rule:" .. id)
  rules[#rules + 1] = cjson.encode(rule)
end
return { now, rules }
