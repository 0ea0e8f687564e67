-- What features add to the turn, by the name of a tie or an errand. The ties are those of job-hooks.lua.
function define_feature(name)
  if name == "marks" then
    --#include cancellation/errand.lua
  elseif name == "lock" then
    --#include deduplication/start.lua
  elseif name == "result" then
    --#include results/errand.lua
  elseif name == "batch" then
    --#include batches/progress.lua
  elseif name == "cron" then
    --#include cron/follow.lua
  elseif name == "gates" then
    --#include gates/errand.lua
    --#include rules/errand.lua
  elseif name == "rules" then
    need_feature("gates")
  end
end
