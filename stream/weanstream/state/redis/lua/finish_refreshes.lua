#!lua flags=no-cluster
local function replace(key, fields)
  call('UNLINK', key)
  each('HSET', key, fields)
end

for _, lease in ipairs(args.leases) do
  local event, version, grown, extended, words, edges = unpack(lease)
  local current = call('HGET', prefix .. 'versions', event) or ''
  if current == version and call('SREM', prefix .. 'refreshing', event) == 1 then
    -- From the clock, so that a version is not used twice even if Redis loses what it stored.
    call('HSET', prefix .. 'versions', event, math.max(args.now, (tonumber(version) or 0) + 1))
    if extended then
      each('HSET', prefix .. 'words:' .. event, words)
      call('HINCRBY', prefix .. 'extended', event, grown)
    else
      replace(prefix .. 'words:' .. event, words)
      replace(prefix .. 'edges:' .. event, edges)
      call('HDEL', prefix .. 'extended', event)
    end
    call('ZREM', prefix .. 'due-refreshes', event)
    local since = call('HINCRBY', prefix .. 'grown', event, 0 - grown)
    if since <= 0 then call('HDEL', prefix .. 'grown', event) end
    if since > 0 or extended then schedule_refresh(event, network_rows(event), since, args.now) end
  end
end
