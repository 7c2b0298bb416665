#!lua flags=no-cluster
local queue = prefix .. 'due-refreshes'
local leases, rows = {}, 0
for i, event in ipairs(call('ZRANGEBYSCORE', queue, '-inf', args.now, 'LIMIT', 0, MAX_REFRESHES)) do
  call('ZADD', queue, args.until_, event)
  call('SADD', prefix .. 'refreshing', event)
  local version = call('HGET', prefix .. 'versions', event) or ''
  leases[i] = {event, version, tonumber(call('HGET', prefix .. 'grown', event))}
  rows = rows + network_rows(event)
  if rows >= args.rows then break end
end
return cmsgpack.pack(leases)
