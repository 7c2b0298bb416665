#!lua flags=no-cluster,no-writes
local events, sizes = {}, {}
for lane = 0, LANES - 1 do
  local from = lane * LANE_WIDTH
  local due = call('ZRANGEBYSCORE', prefix .. 'refresh-queue', text(from), text(from + args.now), 'LIMIT', '0', text(args.limit))
  for _, event in ipairs(due) do events[#events + 1] = event end
end
local firing = fetch('SMISMEMBER', 'firing', events)
for i, network in ipairs(read_networks(events)) do sizes[i] = size_of(events[i], network, firing[i]) end
return cmsgpack.pack(sizes)
