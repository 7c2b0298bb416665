#!lua flags=no-cluster,no-writes
-- With no `first`, the number after the last block.
local oldest = tonumber(call('HGET', prefix .. 'pool-size', 'dropped')) or 0
if not args.first then return oldest + call('LLEN', prefix .. 'pool') end
local first = math.max(oldest, args.first)
return {oldest, first, call('LRANGE', prefix .. 'pool', text(first - oldest), '-1')}
