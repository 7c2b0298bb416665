#!lua flags=no-cluster,allow-oom
local events, starts, posts = unpack(args.windows)
local published, changed, due = {}, {}, text(args.publish_at)
for i, window in ipairs(stored_windows(events, starts)) do
  if window and struct.unpack('<d', window) == posts[i] then
    published[#published + 1] = mark(events[i], starts[i])
  else
    push(changed, due, mark(events[i], starts[i]))
  end
end
each('ZREM', 'changed-windows', published)
each('ZADD', 'changed-windows', changed, 'XX')
