--#include keys.lua

-- Does `work` once for a call's `id`, and returns its result to a resend too.
local function once(id, work)
  -- Far longer than a call is resent.
  local RECEIPT_SECONDS = 60

  local receipt = own .. "edit:" .. id
  local earlier = redis.call("GET", receipt)
  if earlier then
    return cjson.decode(earlier)
  end
  local result = work()
  redis.call("SET", receipt, cjson.encode(result), "EX", RECEIPT_SECONDS)
  return result
end
