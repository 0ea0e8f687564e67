-- The names of keys. Sidekiq's have only the app's prefix; our own go on with "yardmaster:".
local own = KEYS[1]
local prefix = string.sub(own, 1, -#"yardmaster:" - 1)

local function queue_key(queue)
  return prefix .. "queue:" .. queue
end
