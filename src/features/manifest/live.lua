--#include ../../server/lua/process.lua

-- A process's hash outlasts it by a minute. Ours have a lease that tells sooner; Ruby's have none.
local function may_be_alive(identity)
  return tonumber(redis.call("ZSCORE", leases, identity) or now) >= now
end

-- A live process's fields. Redis may evict the hash that Sidekiq reads, so ours keep a copy beside their lease.
local function profile_of(identity)
  if not may_be_alive(identity) then
    return {}
  end
  -- A key of another type is some other program's.
  local hash, fields = redis.pcall("HGETALL", prefix .. identity), {}
  for i = 1, #hash, 2 do
    fields[hash[i]] = hash[i + 1]
  end
  return fields.info and fields or cjson.decode(redis.call("HGET", process_key(identity), "profile") or "{}")
end
