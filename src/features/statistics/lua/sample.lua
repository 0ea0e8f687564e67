--#include keys.lua
--#include depth.lua

-- As in samples.ts. In seconds.
local SERIES = { { step = 0, most = 160 }, { step = 30, most = 125 }, { step = 600, most = 146 }, { step = 3600, most = 170 } }
local SAMPLES_SECONDS = 8 * 86400
local MOST_QUEUES = 1000

-- The time, and for each queue that has been used: its size, oldest wait, jobs at gates, and running counts.
local function take_sample()
  local counts, gated, queues = read_numbers(counts_key), read_numbers(gated_key), {}
  local lists = redis.call("SSCAN", prefix .. "queues", 0, "COUNT", MOST_QUEUES)[2]
  -- Clearing a queue in Sidekiq's Web UI takes it off that list.
  for field in pairs(counts) do
    lists[#lists + 1] = string.match(field, "^processed (.*)")
  end
  for _, list in ipairs(lists) do
    local queue = queue_of(list)
    if not queues[queue] then
      local size, wait = depth_of(queue)
      local processed, failed = counts["processed " .. queue], counts["failed " .. queue]
      if size > 0 or gated[queue] or processed then
        queues[queue] = { size, wait, gated[queue] or 0, processed or 0, failed or 0 }
      end
    end
  end
  return cjson.encode({ at = math.floor(now), queues = queues })
end

-- The first heartbeat in each `interval`, of whichever server, samples all the queues.
local function sample_when_due(interval)
  local last_at, sample = tonumber(redis.call("GET", stats .. "sampled") or 0), nil
  for _, series in ipairs(SERIES) do
    local step = math.max(series.step * 1000, interval)
    if math.floor(now / step) ~= math.floor(last_at / step) then
      sample = sample or take_sample()
      redis.call("LPUSH", samples_key(series.step), sample)
      redis.call("LTRIM", samples_key(series.step), 0, series.most - 1)
      redis.call("EXPIRE", samples_key(series.step), SAMPLES_SECONDS)
    end
  end
  if sample then
    redis.call("SET", stats .. "sampled", string.format("%d", now), "EX", SAMPLES_SECONDS)
  end
end
