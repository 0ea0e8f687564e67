#!lua flags=allow-oom
-- Adds to the count of jobs that a rule dropped or moved as it was made. Takes the call's id, the rule's, and the count.
--#include rules.lua
--#include ../../store/lua/receipt.lua

local id, jobs = ARGV[2], ARGV[3]

once(ARGV[1], function()
  local rule = read_rule(id)
  if rule then
    rule.swept = (rule.swept or 0) + jobs
    redis.call("HSET", rules_key, id, cjson.encode(rule))
  end
  return true
end)
