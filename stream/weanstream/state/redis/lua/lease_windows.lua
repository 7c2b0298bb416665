#!lua flags=no-cluster,allow-oom
-- A window's sums and its count are one value, so a revision always matches its sums.
local events, starts, totals = {}, {}, {}
for i, name in ipairs(lease(prefix .. 'due-windows', args.now, args.until_, args.limit)) do
  events[i], starts[i] = name:match('^(.*):(.*)')
end
for event, first, last in runs(events) do
  totals[#totals + 1] = table.concat(stored_windows(event, starts, first, last))
end
return {cmsgpack.pack({events, starts}), table.concat(totals)}
