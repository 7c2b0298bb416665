#!lua flags=no-cluster,no-writes
-- A slice's sample depends on its count, so the two are read together.
local found = {}
for i, network in ipairs(read_networks(args.events)) do
  for start, seen in pairs(network.slices) do
    found[#found + 1] = {args.events[i], seen, call('GET', slice_key(args.events[i], start)) or ''}
  end
end
return found
