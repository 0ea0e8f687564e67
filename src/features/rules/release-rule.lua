#!lua flags=allow-oom
-- Ends a rule, from its id, its release and the limit that its waiting jobs now have to pass. For a rule that
-- has ended already, it only changes that pace.
--#include rules.lua

local id, release, limit = ARGV[1], ARGV[2], cjson.decode(ARGV[3])
local rule, family = read_rule(id), "rule:" .. id

if rule then
  if not has_ended(rule) then
    rule.releasedAt = math.max(math.floor(now), rule.createdAt)
  end
  rule.release, limit.standing = release, true
  redis.call("HSET", rules_key, id, cjson.encode(rule))
  redis.call("HSET", limits_key, family, cjson.encode(limit))
  next_rules_version()
  reschedule(family .. "/")
  settle_lines_and_ring()
  -- A pace also covers held jobs that no server has reached yet, so servers have to see it.
  if not limit.per then
    retire_if_done(id)
  end
end
