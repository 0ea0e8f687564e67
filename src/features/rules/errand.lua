--#include ../../store/lua/hooks.lua
--#include rules.lua

-- Counts the jobs that rules have met, retires ended rules, and answers with all the rules if the server's
-- copy is out of date.
function hooks.errands.rules(request)
  for id, hits in pairs(request.hits) do
    if redis.call("HEXISTS", rules_key, id) == 1 then
      redis.pcall("HINCRBY", hits_key, id, hits)
    end
  end
  for _, id in ipairs(request.ended) do
    table.insert(hooks.after_turn, function()
      retire_if_done(id)
    end)
  end

  local version = redis.call("GET", rules_version_key) or ""
  if version == request.version then
    return {}
  end
  local rules = redis.call("HVALS", rules_key)
  return { version = version, rules = rules[1] and rules }
end
