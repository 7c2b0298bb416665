#!lua flags=no-cluster
-- Returns the sizes of the networks that need another refresh.
local sizes = {}
for _, lease in ipairs(args.leases) do
  local event, version, grown, extended, words, edges = unpack(lease)
  local network = read_networks({event})[1]
  if network.leased and (call('HGET', prefix .. 'versions', event) or '') == version then
    -- From the clock, so that a version is not used twice even if Redis loses what it stored.
    call('HSET', prefix .. 'versions', event, text(math.max(args.now, (tonumber(version) or 0) + 1)))
    if not extended then call('UNLINK', prefix .. 'words:' .. event, prefix .. 'edges:' .. event) end
    each('HSET', 'words:' .. event, words)
    each('HSET', 'edges:' .. event, edges)
    network.leased, network.grown = nil, math.max(0, network.grown - grown)
    network.extended = extended and network.extended + grown or 0
    call('HSET', prefix .. 'networks', event, cmsgpack.pack(network))
    if network.grown > 0 or extended then
      call('ZADD', prefix .. 'refresh-queue', text(args.last_place), event)
      sizes[#sizes + 1] = size_of(event, network, call('SISMEMBER', prefix .. 'firing', event))
    else
      call('ZREM', prefix .. 'refresh-queue', event)
    end
  end
end
return cmsgpack.pack(sizes)
