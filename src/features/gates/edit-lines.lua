#!lua flags=allow-oom
-- Takes jobs out of their lines, those that are still there. After the call's id come five arguments a job:
-- its line, its member, and "move" with its new queue and bytes, or "drop" with its jid and ties ("" for none).
-- Returns the indexes of the jobs that it took, to a resend too.
--#include line.lua
--#include ../job-hooks.lua
--#include ../../store/lua/audit.lua
--#include ../../store/lua/receipt.lua

return once(ARGV[1], function()
  local taken = {}
  for at = 2, #ARGV, 5 do
    local line, member, action = unpack(ARGV, at, at + 2)
    if redis.call("ZSCORE", line_key(line), member) then
      if action == "move" then
        local queue, job = unpack(ARGV, at + 3, at + 4)
        void_audit()
        join_line(queue .. string.match(line, " .*"), { "0", string.sub(member, 1, PLACE_LENGTH) .. job })
      elseif ARGV[at + 4] ~= "" then
        finish({ unpack(ARGV, at + 3, at + 4) }, "dropped")
      end
      leave_line(line, member)
      taken[#taken + 1] = (at - 2) / 5
    end
  end
  settle_lines_and_ring()
  return taken
end)
