#!lua flags=no-cluster
local queue = prefix .. 'due-refreshes'
local leases, total = {}, 0
for i, event in ipairs(call('ZRANGEBYSCORE', queue, '-inf', args.now, 'LIMIT', 0, MAX_REFRESHES)) do
  call('ZADD', queue, args.until_, event)
  local abandoned = call('SADD', prefix .. 'refreshing', event) == 0
  local grown = tonumber(call('HGET', prefix .. 'grown', event)) or 0
  local extended = tonumber(call('HGET', prefix .. 'extended', event)) or 0
  local rows, added = network_rows(event), call('GETDEL', prefix .. 'added:' .. event)
  if abandoned or added == '' or extended + grown > EXTEND_BY * rows then added = false end
  -- New rows are collected for as long as this key exists.
  if rows >= EXTEND_FROM then call('SET', prefix .. 'added:' .. event, '') end
  leases[i] = {event, call('HGET', prefix .. 'versions', event) or '', grown, added}
  total = total + (added and grown or rows)
  if total >= args.rows then break end
end
return leases
