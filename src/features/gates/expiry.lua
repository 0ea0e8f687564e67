--#include gate.lua
--#include ../../store/lua/hooks.lua

-- A pause has ended. Jobs may have come to the gate since it began.
function hooks.expires.gate(gate)
  return is_busy(gate_state(gate))
end
