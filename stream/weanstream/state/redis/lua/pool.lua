-- `pool` is a list of blocks, each after its arrival and a space. `pool-size` has the `bytes` that
-- it holds and the number of blocks that have been `dropped` from its start.
local function drop_from_pool()
  local size = #call('LPOP', prefix .. 'pool')
  call('HINCRBY', prefix .. 'pool-size', 'dropped', '1')
  return call('HINCRBY', prefix .. 'pool-size', 'bytes', text(-size))
end

local function add_to_pool(block)
  local entry = text(args.now) .. ' ' .. block
  local blocks = call('RPUSH', prefix .. 'pool', entry)
  local bytes = call('HINCRBY', prefix .. 'pool-size', 'bytes', text(#entry))
  while bytes > POOL_BYTES and blocks > 1 do bytes, blocks = drop_from_pool(), blocks - 1 end
end

-- True if more is waiting to expire.
local function expire_pool(before)
  for _ = 1, CHUNK do
    local oldest = call('LINDEX', prefix .. 'pool', '0')
    if not oldest or tonumber(oldest:match('^%S+')) >= before then return false end
    drop_from_pool()
  end
  return true
end
