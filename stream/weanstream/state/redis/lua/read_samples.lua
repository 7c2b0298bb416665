#!lua flags=no-cluster,no-writes
-- A window's sample depends on its count, so the two are read together. A full Redis refuses MULTI.
local events, starts = unpack(args.windows)
local found = {}
for i, window in ipairs(stored_windows(events, starts)) do
  local block = window and call('GET', prefix .. 'samples:' .. starts[i] .. ':' .. events[i])
  if block then
    local posts, spam = struct.unpack('<dd', window)
    found[#found + 1] = {events[i], tonumber(starts[i]), posts - spam, block}
  end
end
return found
