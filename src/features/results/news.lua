-- News is what a server has to say of one job: see recorder.ts. If Redis refuses it, it waits in a hash by jid, and
-- is recorded before anything else happens to that job's record.
--#include record.lua
--#include ../../store/lua/hooks.lua

local NEWS_FIELDS = { "progress", "result", "error" }

local postponed_news, has_postponed_news = own .. "postponed-news", nil

local function record_news(news)
  local jid, keep, key, fields = news.jid, news.keep, record_key(news.jid), {}
  for _, field in ipairs(NEWS_FIELDS) do
    if news[field] then
      fields[#fields + 1], fields[#fields + 2] = field, news[field]
    end
  end
  if news.process then
    redis.call("HDEL", key, "error", "result")
    update_record(jid, keep, 0, "state", "running", "attempt", news.attempt, "process", news.process, unpack(fields))
  elseif #fields > 0 or news.attempt then
    local state = record_state(jid)
    if not state then
      -- Redis has lost the record, and perhaps the job, so nothing may come to close it.
      expire_at(key, now + keep)
    elseif UNFINISHED[state] and news.attempt then
      redis.call("HDEL", key, "error", "result")
    end
    if UNFINISHED[state or "waiting"] then
      redis.call("HSET", key, "keep", keep, unpack(fields))
    end
  end
  if news.droppedAs then
    close_record(jid, keep, news.droppedAs)
  end
end

local function read_postponed_news(jid)
  has_postponed_news = has_postponed_news or redis.call("EXISTS", postponed_news)
  local json = has_postponed_news > 0 and redis.call("HGET", postponed_news, jid)
  return json and cjson.decode(json)
end

local function record_postponed_news(jid)
  local news = read_postponed_news(jid)
  if news then
    record_news(news)
    redis.call("HDEL", postponed_news, jid)
  end
end

function hooks.waits.news(_, jid)
  record_postponed_news(jid)
end
