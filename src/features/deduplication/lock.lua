-- A lock is "JID DUE", the job that holds it and when that was first due, and then those of these that apply:
--   batch:ID
--   expires:TIME   until the job starts. With `rerun` it is always there, and may be NEVER
--   renewed:TIME   when its latest twin was due, from which its `expiresIn` counts
--   retries:TIME   while the job waits for a retry, or after RetryLater
--   process:ID     with `rerun`, the server that is running the job
--   lapses:TIME    the end of its `ttl`. A lock from an earlier release has a TTL instead
-- A delayed job whose twin is due now holds a second lock, "KEY:later", until it falls due.
--#include ../../store/lua/expiry.lua
--#include ../../store/lua/hooks.lua

local NEVER = 99999999999999

local function lock_key(name)
  return own .. "lock:" .. name
end

local function later_key(name)
  return own .. "lock:" .. name .. ":later"
end

local function parse_holder(text)
  if not text then
    return nil
  end
  local jid, due, terms = string.match(text, "^(%S+) (%d+)(.*)")
  local holder = jid and { jid = jid, due = tonumber(due) }
  for name, value in string.gmatch(terms or "", " (%a+):(%S+)") do
    holder[name] = name ~= "batch" and tonumber(value) or value
  end
  return holder
end

-- Unlike GET, MGET does not fail on a key of another type, which would stop a capsule.
local function read_holder(key)
  return parse_holder(redis.call("MGET", key)[1])
end

-- Whether the text of a lock names the job. This is quicker than parsing it.
local function is_held_by(text, jid)
  return text and string.sub(text, 1, #jid + 1) == jid .. " "
end

local function write_holder(key, lock, holder)
  local terms = (holder.batch and " batch:" .. holder.batch or "")
    .. (holder.expires and string.format(" expires:%d", holder.expires) or "")
    .. (holder.renewed and string.format(" renewed:%d", holder.renewed) or "")
    .. (holder.retries and string.format(" retries:%d", holder.retries) or "")
    .. (holder.process and " process:" .. holder.process or "")
  local text = string.format("%s %d%s lapses:%d", holder.jid, holder.due, terms, holder.lapses)
  -- A client of an earlier release gives a rerun the lock's TTL, and so would lose it. Once the job has started,
  -- that client reads this as an expiry that has passed, and enqueues its job instead.
  redis.call("SET", key, lock.rerun and text .. " rerun,expires:0" or text)
end

-- For a job that has not started.
local function take_lock(key, lock, jid, due, lapses)
  local expires = lock.expiresIn and due + lock.expiresIn or lock.rerun and NEVER
  lapses = lapses or math.max(due, now) + lock.ttl
  expire_at(key, lapses)
  write_holder(key, lock, { jid = jid, due = due, batch = lock.batch, expires = expires, lapses = lapses })
end

-- Stores a holder's changes, and keeps its lock until `lapses` at least. Its entry in the list of expiries may
-- then be early, which expiry.lua allows for.
local function keep_lock(key, lock, holder, lapses)
  local is_listed = holder.lapses
  holder.lapses = math.max(holder.lapses or redis.call("PEXPIRETIME", key), lapses or 0)
  if not is_listed then
    expire_at(key, holder.lapses)
  end
  write_holder(key, lock, holder)
end

local function free_lock(key)
  redis.call("DEL", key)
  redis.call("ZREM", expiries, key)
end
