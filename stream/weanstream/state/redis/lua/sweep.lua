#!lua flags=no-cluster,allow-oom
-- Expires windows of time. All of a window's totals go at once. Its ids follow a few thousand per
-- call, so as not to hold Redis up; until then they can only keep a replayed post from counting.
local work = 0

local function forget_event(event)
  drop_slices(event, call('HKEYS', prefix .. 'slices:' .. event))
  for _, kind in ipairs({'facets:', 'words:', 'edges:', 'added:'}) do call('UNLINK', prefix .. kind .. event) end
  for _, hash in ipairs({'newest', 'versions', 'grown', 'extended', 'alerts'}) do
    call('HDEL', prefix .. hash, event)
  end
  call('ZREM', prefix .. 'heat', event)
  call('ZREM', prefix .. 'due-refreshes', event)
  call('SREM', prefix .. 'refreshing', event)
end

local function expire(start)
  local events = call('LRANGE', prefix .. 'events:' .. start, 0, -1)
  work = work + 10 * #events
  for _, event in ipairs(events) do
    if call('ZSCORE', prefix .. 'due-windows', mark(event, start)) then
      -- Never published as it stands: look again later.
      call('ZADD', prefix .. 'arrivals', args.before + SWEEP_POSTPONED, start)
      return
    end
  end
  for _, event in ipairs(events) do
    call('HDEL', prefix .. 'windows:' .. event, start)
    call('UNLINK', prefix .. 'samples:' .. start .. ':' .. event)
    if call('EXISTS', prefix .. 'windows:' .. event) == 0 then forget_event(event) end
  end
  call('UNLINK', prefix .. 'events:' .. start)
  call('ZREM', prefix .. 'arrivals', start)
  call('RENAME', prefix .. 'ids:' .. start, prefix .. 'expired-ids')
end

while work < 20000 do
  local ids = call('LPOP', prefix .. 'expired-ids', 2000)
  if ids then
    each('SREM', prefix .. 'seen', ids)
    work = work + #ids
  else
    local start = call('ZRANGEBYSCORE', prefix .. 'arrivals', '-inf', '(' .. args.before, 'LIMIT', 0, 1)[1]
    if not start then return 0 end
    expire(start)
  end
end
return 1
