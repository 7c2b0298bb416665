#!lua flags=no-cluster,no-writes
-- A script, since a client packs one list far faster than thousands of arguments.
local ids, events = {}, {}
for i, stored in ipairs(fetch('HMGET', 'counted', args.ids)) do
  if stored then
    local names = {}
    for name in (stored .. APART):gmatch('([^' .. APART .. ']*)' .. APART) do names[#names + 1] = name end
    ids[#ids + 1], events[#events + 1] = args.ids[i], names
  end
end
return cmsgpack.pack({ids, events})
