#!lua flags=no-cluster,no-writes
local counts = {}
for i, event in ipairs(args.events) do counts[i] = call('HLEN', prefix .. 'windows:' .. event) end
return counts
