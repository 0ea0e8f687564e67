--#include due.lua

-- Spares an idle server a call of its own.
function hooks.beat_errands.audit(grace)
  return is_audit_due(math.floor(now - grace)) or nil
end
