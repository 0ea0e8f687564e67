#!lua flags=no-writes
-- Reads spans of shelves, in order, as many as fit in one call. Each span is a state, a name, how many entries
-- to skip, the most to read, and 1 if the shelf is uneven (see uneven.lua). Before them come the most bytes for one
-- span, and a bookmark (see walk.ts) or "", which says where the first span starts.
-- Returns for each the shelf's size, the first index, how many earlier entries have the same score, and
-- the entries and their scores. If the bookmark is not found yet, the entries are missing, and the index is
-- where to go on looking.
--#include shelf.lua

local MOST_ENTRIES, MOST_BYTES = 1000, 1024 * 1024
-- Nothing tells a job's size without reading it, so steps are short, in case huge ones follow small ones.
-- But each step into a list has to count its way there, so deep in a long one steps are longer, unless it is uneven.
local SHORT_STEP, LONGEST_STEP, DEPTH_PER_JOB = 2, 256, 1500
-- Counting past this many jobs costs about as much as reading a byte, which adds up in short steps.
local DEPTH_PER_BYTE = 50
-- How far jobs that servers gave back may have pushed a bookmark away from the head.
local PUSHED_BACK = 128
local DIGESTED_END = 16 * 1024

local span_bytes, bookmark = tonumber(ARGV[1]), ARGV[2] ~= "" and cjson.decode(ARGV[2])
local entries_left, bytes_left = MOST_ENTRIES, MOST_BYTES

-- As in slice.ts.
local function digest_of(entry)
  local ends = string.sub(entry, 1, DIGESTED_END) .. string.sub(entry, -DIGESTED_END)
  return redis.sha1hex(string.find(ends, '"jid":', 1, true) and ends or entry)
end

local function depth_at(shelf, index)
  return shelf.is_list and math.min(index, shelf.size - index) or 0
end

local function read_step(shelf, skip, count)
  local entries, scores = shelf.read(skip, count)
  local bytes = 0
  for i = 1, #entries do
    bytes = bytes + #entries[i]
  end
  entries_left, bytes_left = entries_left - #entries, bytes_left - bytes
  if shelf.is_uneven then
    bytes_left = bytes_left - depth_at(shelf, skip) / DEPTH_PER_BYTE
  end
  return entries, scores, bytes
end

local function next_step(shelf, index, step, bytes, budget)
  local stride = shelf.is_uneven and 0 or math.min(depth_at(shelf, index) / DEPTH_PER_JOB, LONGEST_STEP)
  return math.floor(math.min(8 * step, math.max(stride, SHORT_STEP), entries_left, budget / (bytes / step + 1)))
end

-- Returns the index after the marked entry, or `first` if it has gone. Else nothing, and how far it looked.
local function find_mark(shelf)
  local first, size = 0, shelf.size
  if shelf.ties and bookmark.score then
    first, size = shelf.ties(bookmark.score)
  end
  local marked = bookmark.index < size and shelf.read(first + bookmark.index, 1)[1]
  bytes_left = bytes_left - #(marked or "")
  if marked and digest_of(marked) == bookmark.digest then
    return first + bookmark.index + 1
  end
  -- A list's jobs leave at the head, so the entry is no nearer to the tail than it was. Others leave anywhere.
  local growth = shelf.is_list and shelf.size - bookmark.size or math.huge
  local shift = math.min(growth, bookmark.isSought and 0 or PUSHED_BACK)
  local below, step = math.min(size, bookmark.index + 1 + shift), 1
  while below > 0 and step > 0 do
    step = math.min(step, below)
    below = below - step
    local entries, _, bytes = read_step(shelf, first + below, step)
    for i = #entries, 1, -1 do
      if digest_of(entries[i]) == bookmark.digest then
        return first + below + i
      end
    end
    step = next_step(shelf, below, step, bytes, bytes_left)
  end
  return below <= 0 and first, below - 1
end

local function read_span(shelf, skip, most)
  local entries, scores, budget, step = {}, {}, span_bytes, 1
  most = math.min(most, shelf.size - skip)
  while step > 0 and #entries < most do
    step = math.min(step, most - #entries)
    local taken = #entries
    local found, found_scores, bytes = read_step(shelf, skip + taken, step)
    for i = 1, #found do
      entries[taken + i], scores[taken + i] = found[i], found_scores and found_scores[i]
    end
    budget = budget - bytes
    step = next_step(shelf, skip + taken, step, bytes, math.min(budget, bytes_left))
  end
  return { shelf.size, skip, scores[1] and skip - shelf.ties(scores[1]) or 0, entries, scores }
end

local spans = {}
for at = 3, #ARGV, 5 do
  local shelf, skip, most = open_shelf(ARGV[at], ARGV[at + 1]), tonumber(ARGV[at + 2]), tonumber(ARGV[at + 3])
  shelf.is_uneven = ARGV[at + 4] == "1"
  if bookmark and #spans == 0 then
    local after, looked_to = find_mark(shelf)
    if not after then
      return { { shelf.size, looked_to, 0 } }
    end
    skip = after
  end
  local span = read_span(shelf, skip, most)
  spans[#spans + 1] = span
  -- A walk asks for more than any call reads, and must not be given the next shelf before this one's end.
  local wants_more = most > MOST_ENTRIES and skip + #span[4] < shelf.size
  if wants_more or entries_left <= 0 or bytes_left <= 0 then
    break
  end
end
return spans
