#!lua flags=no-cluster,allow-oom
-- Moves queued networks forward, unless a worker has leased them since.
local events, places = unpack(args.places)
local held = fetch('ZMSCORE', 'refresh-queue', events)
local moved = {}
for i, network in ipairs(read_networks(events)) do
  if held[i] and not network.leased and places[i] < tonumber(held[i]) then push(moved, text(places[i]), events[i]) end
end
each('ZADD', 'refresh-queue', moved)
