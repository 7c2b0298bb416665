#!lua flags=no-cluster,allow-oom
local published = {}
for _, window in ipairs(args.windows) do
  local event, start, posts = window[1], window[2], window[3]
  local stored = call('HGET', prefix .. 'windows:' .. event, start)
  if stored and cmsgpack.unpack(stored)[1] == posts then
    published[#published + 1] = start .. ':' .. event
  else
    call('ZADD', prefix .. 'due-windows', 'XX', args.now + PUBLISH_DELAY, start .. ':' .. event)
  end
end
each('ZREM', prefix .. 'due-windows', published)
