#!lua flags=allow-oom
-- Notes how many jobs a rule dropped or moved as it was made.
--#include rules.lua

local rule = read_rule(ARGV[1])
if rule then
  rule.swept = tonumber(ARGV[2])
  redis.call("HSET", rules_key, ARGV[1], cjson.encode(rule))
end
