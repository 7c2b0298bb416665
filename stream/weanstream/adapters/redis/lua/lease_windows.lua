#!lua flags=no-cluster,allow-oom
-- Totals are read here, with their count, so a revision always matches its sums.
local names = lease(prefix .. 'due-windows', args.now, args.until_, args.limit)
local windows = {}
for i, name in ipairs(names) do
  local start, event = name:match('^(.-):(.*)$')
  windows[i] = {event, tonumber(start), cmsgpack.unpack(call('HGET', prefix .. 'windows:' .. event, start))}
end
return cmsgpack.pack(windows)
