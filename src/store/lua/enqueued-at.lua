-- Reads a job's own "enqueued_at". Its arguments, context or cursor may have a member of that name too.

-- A larger job is too slow to decode, so only this much of each end is.
local LARGEST_DECODED = 128 * 1024
local MOST_TRIES = 8

local function decoded_stamp(json)
  local is_json, fields = pcall(cjson.decode, json)
  return is_json and type(fields) == "table" and type(fields.enqueued_at) == "number" and fields.enqueued_at
end

-- Cut at one of its own members, either part of an object is JSON again once it has its missing brace. Cut any
-- deeper, neither is.
local function stamp_near_an_end(job)
  local head, tail = string.sub(job, 1, LARGEST_DECODED), string.sub(job, -LARGEST_DECODED)
  local head_end, tail_start = 1, #tail
  for _ = 1, MOST_TRIES do
    head_end = head_end and string.match(head, '"enqueued_at"%s*:%s*[%d.eE+]+()', head_end)
    tail_start = tail_start and string.match(string.sub(tail, 1, tail_start), '^.*()"enqueued_at"')
    local stamp = tail_start and decoded_stamp("{" .. string.sub(tail, tail_start))
      or head_end and decoded_stamp(string.sub(head, 1, head_end - 1) .. "}")
    if stamp then
      return stamp
    end
  end
end

-- In milliseconds, or nil if the entry does not say, or says it far from both of its ends.
local function enqueued_at(job)
  -- Our clients and Sidekiq's write it last.
  local stamp = tonumber(string.match(string.sub(job, -64), ',"enqueued_at":([%d.]+)}$') or "")
    or (#job > LARGEST_DECODED and stamp_near_an_end or decoded_stamp)(job)
  if stamp and stamp > 0 then
    -- Sidekiq 8 writes milliseconds, and earlier versions seconds.
    return stamp > 1e11 and stamp or stamp * 1000
  end
end
