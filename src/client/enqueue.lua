#!lua
-- Adds a client's jobs, all or none. A call that has been here before adds nothing, and gets the same reply.
-- Takes the client's id, the call's id, the ids of the calls that it may follow, and the runs of jobs.
-- Returns what `add_runs` does, or "superseded" if the last call under the client's id was none of those. Then this
-- one was held up on its way and nobody waits for it, or the client is one of several clones of a process.
--#include runs.lua

-- Far longer than a client resends, or the network holds on to a call.
local RECEIPT_MS = 600000
local FIRST_RUN = 4

local receipt, call, may_follow = own .. "client:" .. ARGV[1], ARGV[2], ARGV[3]
local last_call, last_reply = string.match(redis.call("GET", receipt) or "", "(%x+) (.*)")
if last_call == call then
  return last_reply
elseif last_call and not find(may_follow, last_call, 1, true) then
  return "superseded"
end

-- This can fail, so it comes before the jobs.
expire_at(receipt, now + RECEIPT_MS)
read_runs(ARGV, FIRST_RUN, now)
local reply = add_runs()
redis.call("SET", receipt, call .. " " .. reply)
return reply
