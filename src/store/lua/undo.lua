-- Redis rolls nothing back when a script fails, so this notes what each write replaces, and can put that back.
-- The script must begin with `local redis = redis`.
local real, call = redis, redis.call
-- Commands, to be run last first.
local undos = {}
-- For each key that has been written: which of its members are saved, or false if it is new, and so needs only a DEL.
local saved = {}
-- The keys that the script has found missing. That spares asking what a write replaces, for most that a new job makes.
local missing = {}

-- Each of these returns the command that restores something to what it is now.
local function save_expiry(key)
  local expiry = missing[key] and -2 or call("PEXPIRETIME", key)
  saved[key] = expiry ~= -2 and {}
  return expiry > 0 and { "PEXPIREAT", key, expiry } or { saved[key] and "PERSIST" or "DEL", key }
end

local function save_string(key)
  return call("TYPE", key).ok == "string" and { "SET", key, call("GET", key) } or nil
end

local function save_field(key, field)
  local value = call("HGET", key, field)
  return value and { "HSET", key, field, value } or { "HDEL", key, field }
end

local function save_member(key, member)
  return { call("SISMEMBER", key, member) == 1 and "SADD" or "SREM", key, member }
end

local function save_score(key, member)
  local score = not (key == expiries and missing[member]) and call("ZSCORE", key, member)
  return score and { "ZADD", key, score, member } or { "ZREM", key, member }
end

-- The writes that can be undone, DEL only if it is of one string. For those that change members: how to save one, and
-- which of the arguments after the key name them.
local WRITES = {
  SET = { save = save_string },
  DEL = { save = save_string },
  HSET = { save = save_field, first = 1, step = 2 },
  HINCRBY = { save = save_field, first = 1, step = 2 },
  HDEL = { save = save_field, first = 1, step = 1 },
  SADD = { save = save_member, first = 1, step = 1 },
  SREM = { save = save_member, first = 1, step = 1 },
  ZADD = { save = save_score, first = 2, step = 1 },
  ZREM = { save = save_score, first = 1, step = 1 },
  PERSIST = {},
  PEXPIRE = {},
  PEXPIREAT = {},
}

local function save_once(save, key, member)
  if not saved[key][member] then
    saved[key][member] = true
    undos[#undos + 1] = save(key, member)
  end
end

local function read_and_note(command, key, ...)
  local reply = call(command, key, ...)
  if saved[key] == nil and (command == "PEXPIRETIME" and reply == -2 or command == "MGET" and not reply[1]) then
    missing[key] = true
  end
  return reply
end

local function save_and_call(command, key, ...)
  local write = WRITES[command]
  if not write then
    return read_and_note(command, key, ...)
  elseif saved[key] == nil then
    undos[#undos + 1] = save_expiry(key)
  end
  if write.first and saved[key] then
    for at = write.first, select("#", ...), write.step do
      save_once(write.save, key, (select(at, ...)))
    end
  elseif write.save and saved[key] then
    save_once(write.save, key, "")
  end
  return call(command, key, ...)
end

-- Does `work`, and undoes its writes if it fails, or in a dry run.
local function all_or_none(is_dry_run, work)
  redis = setmetatable({ call = save_and_call }, { __index = real })
  local is_done, failure = pcall(work)
  redis = real
  if is_dry_run or not is_done then
    for i = #undos, 1, -1 do
      call(unpack(undos[i]))
    end
  end
  if not is_done then
    error(failure, 0)
  end
end
