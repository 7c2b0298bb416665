#!lua flags=no-cluster,allow-oom
-- A window's sums and its count are one value, so a revision always matches its sums.
local events, starts, totals = {}, {}, {}
for i, name in ipairs(lease('changed-windows', args.now, args.until_, args.limit)) do
  events[i], starts[i] = name:match('^(.*):(.*)')
end
local keys = {}
for i, window in ipairs(stored_windows(events, starts)) do
  keys[i], totals[i] = {events[i], tonumber(starts[i])}, window:sub(1, TOTALS_BYTES)
end
return {cmsgpack.pack(keys), table.concat(totals)}
