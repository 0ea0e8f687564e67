#!lua flags=allow-oom
-- Publishes a server's definition of a cron entry, and keeps the entry from expiring. Returns JSON: see plan.ts.
--#include last-job.lua
--#include presence.lua
--#include ../gates/line.lua

local name, report = ARGV[1], cjson.decode(ARGV[2])
local key, whole_now = cron_key(name), math.floor(now)
local entry = read_cron_entry(name)

local function publish()
  -- A resend finds its own identity.
  local is_put_back = entry.lackedSince and not report.reached and entry.publisher ~= report.identity
  if entry.timing ~= report.timing or is_put_back then
    local since = report.reached or whole_now
    if entry.timing then
      local former = { timing = entry.timing, since = tonumber(entry.since), ended = tonumber(entry.lackedSince or since) }
      redis.call("HSET", key, "former", cjson.encode(former))
    else
      -- For the servers that lack it.
      notify("cron " .. name)
    end
    redis.call("HSET", key, "timing", report.timing, "since", since)
  end
  redis.call("HSET", key, "terms", report.terms, "publisher", report.identity)
  redis.call("HSETNX", key, "queue", report.queue)
end

-- An older release does not list its retries. Returns whether the last job is one of those.
local function adopt_retry(last)
  local job = find_cron_job("retry", last)
  local is_read, fields = pcall(cjson.decode, job)
  if is_read then
    local tick = tonumber(entry.enqueuedAt)
    unlist_cron_job(name, "retries", last.jid)
    list_cron_retry(name, { jid = last.jid, ties = cjson.encode(fields.ties), tick = tick, due = last.due })
    redis.call("HSET", key, "putOff", last.jid)
  end
  return job ~= nil
end

-- Retries that have fallen due can pile up too, as behind a rate limit.
local function is_gate_busy()
  local family = "cron:" .. name
  return gate_state(family .. "/").held > 0 or waiting_in(family) >= MOST_CRON_RETRIES
end

-- In a rolling deploy, the definition of the server that started last stands for as long as that server lives.
if not report.reached or entry.terms == report.terms or not is_up(entry.publisher) then
  publish()
end
attest(name, report.identity)
redis.call("HSETNX", key, "cursor", report.reached or whole_now)
if entry.request and entry.request == report.served then
  redis.call("HDEL", key, "request")
end

keep_cron(name, math.max(report.nextTick, now))
-- An entry that had a TTL has left only its name. One that is kept after its time is listed again.
redis.call("ZREMRANGEBYSCORE", crons_key, "-inf", whole_now)

entry = read_cron_entry(name)
local last = unfinished_cron_job(entry)
return cjson.encode({
  now = whole_now,
  cursor = tonumber(entry.cursor),
  missedUpTo = tonumber(entry.missedUpTo or 0),
  since = tonumber(entry.since),
  former = entry.former and cjson.decode(entry.former),
  isPaused = entry.paused ~= nil,
  pending = last and not last.is_retry and not adopt_retry(last) and last.jid or nil,
  isGateBusy = is_gate_busy(),
  request = entry.request,
  hasDeaths = entry.deaths ~= nil,
})
