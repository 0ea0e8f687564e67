#!lua flags=no-writes
-- Returns the time, how many jobs are due in the schedule and in the retry set, and for some claims of servers
-- whose lease has ended: the queue, how many jobs, and for how many milliseconds. Last comes 1 if there are more.
--#include claim-size.lua

local function count_due(set)
  -- A key of another type is some other program's.
  return tonumber(redis.pcall("ZCOUNT", prefix .. set, "-inf", seconds(now))) or 0
end

local function abandoned_claims()
  local found, ended = {}, redis.call("ZRANGE", leases, "-inf", now - 1, "BYSCORE", "WITHSCORES")
  for i = 1, #ended, 2 do
    for _, claim in ipairs(redis.call("ZRANGE", claims_key(ended[i]), 0, -1)) do
      if not has_time_for_claims() then
        return found, 1
      end
      found[#found + 1] = { queue_of_claim(claim), claim_size(ended[i], claim), now - ended[i + 1] }
    end
  end
  return found, 0
end

return { now, count_due("schedule"), count_due("retry"), abandoned_claims() }
