--#include process.lua

-- Whether a server of an earlier release is up.
local function has_earlier_release()
  for _, identity in ipairs(redis.call("ZRANGE", leases, 0, -1)) do
    if redis.call("HEXISTS", prefix .. identity, "audits") == 0 then
      return true
    end
  end
  return false
end
