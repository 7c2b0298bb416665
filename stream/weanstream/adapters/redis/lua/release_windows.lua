#!lua flags=no-cluster,allow-oom
local events, starts, posts = unpack(args.windows)
local windows, published = prefix .. 'windows:', {}
for i, event in ipairs(events) do
  local name, stored = starts[i] .. ':' .. event, call('HGET', windows .. event, starts[i])
  if stored and struct.unpack('<d', stored) == posts[i] then
    published[#published + 1] = name
  else
    call('ZADD', prefix .. 'due-windows', 'XX', args.now + PUBLISH_DELAY, name)
  end
end
each('ZREM', prefix .. 'due-windows', published)
