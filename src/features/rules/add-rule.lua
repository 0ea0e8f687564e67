#!lua flags=allow-oom
-- Makes a rule, from its id, its terms, and JSON with the most rules that there may be, and if it has them, its
-- lifetime and its gate's limit. If a live rule has the same terms, that one gets the lifetime instead.
-- Returns the id of the rule that stands, or "" if there are too many; to a resend too.
--#include rules.lua
--#include ../../store/lua/receipt.lua

local new_id, terms, settings = ARGV[1], ARGV[2], cjson.decode(ARGV[3])

local function is_equal(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for _, side in ipairs({ a, b }) do
    for key in pairs(side) do
      if not is_equal(a[key], b[key]) then
        return false
      end
    end
  end
  return true
end

-- Who asks makes no difference, as each host of a fleet goes by its own name.
local function read_terms(json)
  local is_json, read = pcall(cjson.decode, json)
  if not is_json then
    return { unreadable = json }
  end
  read.id, read.by = nil, nil
  return read
end

-- Returns the id of the newest live rule with these terms, and when the newest live reroute was made.
local function find_standing(wanted)
  local found, found_at, rerouted_at = nil, 0, 0
  for _, id in ipairs(redis.call("HKEYS", rules_key)) do
    local rule = read_rule(id)
    if has_ended(rule) then
      -- Servers do this as a rule, but there may be none.
      retire_if_done(id)
    else
      local its_terms = read_terms(rule.terms)
      if rule.createdAt > found_at and is_equal(its_terms, wanted) then
        found, found_at = id, rule.createdAt
      end
      rerouted_at = math.max(rerouted_at, its_terms.to and rule.createdAt or 0)
    end
  end
  return found, rerouted_at
end

local function save(id, rule, from)
  rule.expiresAt = settings.lifetime and from + settings.lifetime
  redis.call("HSET", rules_key, id, cjson.encode(rule))
  if settings.limit then
    settings.limit.standing, settings.limit.ends = true, rule.expiresAt
    redis.call("HSET", limits_key, "rule:" .. id, cjson.encode(settings.limit))
    reschedule("rule:" .. id .. "/")
    settle_lines_and_ring()
  end
  return id
end

return once(new_id, function()
  local wanted = read_terms(terms)
  local id, rerouted_at = find_standing(wanted)
  if not id and redis.call("HLEN", rules_key) >= settings.most then
    return ""
  end
  local version = next_rules_version()
  local rule = id and read_rule(id) or { terms = terms, createdAt = version }
  -- The newest reroute wins, so one that is asked for again has to become that.
  if wanted.to and rule.createdAt < rerouted_at then
    rule.createdAt = version
  end
  return save(id or new_id, rule, version)
end)
