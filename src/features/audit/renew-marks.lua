#!lua flags=allow-oom
-- Takes jids, and makes the marks that they have young again. Returns how many marks there are in all.
--#include ../cancellation/marks.lua

for i, score in ipairs(redis.call("ZMSCORE", marks_key, unpack(ARGV))) do
  if score then
    mark_cancelled(ARGV[i])
  end
end
return redis.call("ZCARD", marks_key)
