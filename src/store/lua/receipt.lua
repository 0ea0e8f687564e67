--#include expiry.lua

-- Does `work` once for a call's `id`, and returns its result to a resend too.
local function once(id, work)
  -- Far longer than a call is resent.
  local RECEIPT_MS = 60000

  local receipt = own .. "edit:" .. id
  local earlier = redis.call("GET", receipt)
  if earlier then
    return cjson.decode(earlier)
  end
  local result = work()
  redis.call("SET", receipt, cjson.encode(result))
  expire_at(receipt, now + RECEIPT_MS)
  return result
end
