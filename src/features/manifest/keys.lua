--#include ../../store/lua/keys.lua

-- The digests of the stored manifests, scored by when a server last vouched for each.
local manifests = own .. "manifests"

local function manifest_key(digest)
  return own .. "manifest:" .. digest
end
