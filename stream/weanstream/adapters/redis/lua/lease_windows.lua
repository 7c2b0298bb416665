#!lua flags=no-cluster,allow-oom
-- A window's sums and its count are one value, so a revision always matches its sums.
local names = lease(prefix .. 'due-windows', args.now, args.until_, args.limit)
local windows, totals = prefix .. 'windows:', {}
for i, name in ipairs(names) do
  local colon = name:find(':', 1, true)
  totals[i] = call('HGET', windows .. name:sub(colon + 1), name:sub(1, colon - 1))
end
return {cmsgpack.pack(names), table.concat(totals)}
