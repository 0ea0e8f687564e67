--#include hooks.lua
--#include ../../server/lua/claims.lua

-- The news goes on as a hook, since one of those that fails is reported, and called again until it works.
local function postpone(news, earlier)
  -- A start makes what was said of the attempt before out of date.
  for field, value in pairs(not news.process and earlier or {}) do
    news[field] = news[field] or value
  end
  has_postponed_news = redis.call("HSET", postponed_news, news.jid, cjson.encode(news)) + 1
  keep_waiting({ news.jid, '{"news":true}' })
end

-- The turn's settlement follows in the same script, and closes the records of the jobs that have ended.
function hooks.errands.result(request, turn)
  local claims, has_failures = {}, redis.call("EXISTS", failed_hooks) == 1
  for _, news in ipairs(request) do
    if news.claim then
      -- If Redis has lost the job's claim, it may have lost the job, whose record would then say "running" for ever.
      claims[news.claim] = claims[news.claim] or redis.call("EXISTS", claim_key(turn.identity, news.claim))
      news.process = claims[news.claim] == 1 and turn.identity or nil
    end
    if news.process and has_failures then
      -- A refused note that the job is waiting is out of date.
      redis.call("HDEL", failed_hooks, "result " .. news.jid)
    end
    unstored_results[news.jid], news.unstored = news.unstored, nil
    local earlier = read_postponed_news(news.jid)
    if earlier or not pcall(record_news, news) then
      postpone(news, earlier)
    end
  end
end
