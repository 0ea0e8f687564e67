--#include keys.lua
--#include ../../../store/lua/expiry.lua

-- Far longer than a resend can take.
local MEMORY_SECONDS = 600
local COUNTS_SECONDS = 30 * 86400
local MOST_NAMES = 4000
-- As in tally.ts.
local PROCESSED, FAILED, EXPIRED = 1, 2, 3

-- With a TTL these keys could be evicted, and a count that has lost a part is false. Earlier releases set one.
local function keep_until(key, second)
  persist_until(key, second * 1000)
end

local function add_to_period(period, tallies)
  local start = time[1] - time[1] % period.length
  local key = tallies_key(period.length, start)
  local room = MOST_NAMES - redis.call("HLEN", key)
  for _, entry in ipairs(tallies) do
    local name, news = entry[1], entry[2]
    local stored = redis.call("HGET", key, name)
    if stored then
      local tally = cjson.decode(stored)
      for place = 1, #news do
        tally[place] = (tally[place] or 0) + news[place]
      end
      redis.call("HSET", key, name, cjson.encode(tally))
    elseif room > 0 then
      room = room - redis.call("HSET", key, name, cjson.encode(news))
    end
  end
  keep_until(key, start + period.length + period.kept)
end

local function add_to_counts(tallies)
  for _, entry in ipairs(tallies) do
    local queue, news = string.match(entry[1], "^queue:(.*)"), entry[2]
    if queue then
      redis.call("HINCRBY", counts_key, "processed " .. queue, news[PROCESSED])
      redis.call("HINCRBY", counts_key, "failed " .. queue, news[FAILED])
      redis.call("HINCRBY", counts_key, "expired", news[EXPIRED])
    end
  end
  keep_until(counts_key, time[1] + COUNTS_SECONDS)
end

-- Adds a server's parcel (see outbox.ts) to the statistics, unless it has been here before.
local function record(parcel)
  local receipt = stats .. "receipt:" .. parcel.sender
  local last_number = tonumber(redis.call("GET", receipt) or 0)
  redis.call("SET", receipt, math.max(parcel.number, last_number))
  keep_until(receipt, time[1] + MEMORY_SECONDS)
  if parcel.number > last_number then
    add_to_counts(parcel.tallies)
    for _, period in ipairs(PERIODS) do
      add_to_period(period, parcel.tallies)
    end
  end
end
