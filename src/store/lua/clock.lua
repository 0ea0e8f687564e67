-- Redis's clock, in milliseconds: the only one that decides anything.
local time = redis.call("TIME")
local now = time[1] * 1000 + time[2] / 1000

-- Sidekiq 8 reads a whole number as milliseconds, so seconds always carry a fraction.
local function seconds(ms)
  return string.format("%.6f", ms / 1000)
end
