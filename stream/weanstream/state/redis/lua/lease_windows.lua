#!lua flags=no-cluster,allow-oom
-- A window's sums and its count are one value, so a revision always matches its sums.
local marks = lease('changed-windows', args.now, args.until_, args.limit)
local events, starts = {}, {}
for i = 1, #marks do events[i], starts[i] = marks[i]:match('^(.*):(.*)') end
return window_table(events, starts, stored_windows(events, starts))
