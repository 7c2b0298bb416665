#!lua flags=no-cluster,no-writes
-- A slice's sample depends on its count, so the two are read together.
local found = {}
for _, event in ipairs(args.events) do
  local held = call('HGETALL', prefix .. 'slices:' .. event)
  for i = 1, #held, 2 do
    local block = call('GET', prefix .. 'slice:' .. held[i] .. ':' .. event) or ''
    found[#found + 1] = {event, tonumber(held[i + 1]), block}
  end
end
return found
