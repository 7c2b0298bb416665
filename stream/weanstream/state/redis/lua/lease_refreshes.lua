#!lua flags=no-cluster
-- Leases those of the chosen networks that no other worker has taken since they were seen due.
local leases = {}
for _, chosen in ipairs(args.chosen) do
  local event, place, room = unpack(chosen)
  local held = call('ZSCORE', prefix .. 'refresh-queue', event)
  if held and held % LANE_WIDTH <= args.now then
    local network, added = read_networks({event})[1], call('GETDEL', prefix .. 'added:' .. event)
    -- A lease that was abandoned took its rows with it.
    leases[#leases + 1] = {
      event, call('HGET', prefix .. 'versions', event) or '', network.grown, not network.leased and added,
    }
    network.leased, network.room = true, room
    call('HSET', prefix .. 'networks', event, cmsgpack.pack(network))
    call('ZADD', prefix .. 'refresh-queue', text(place), event)
  end
end
return leases
