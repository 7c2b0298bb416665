#!lua flags=no-cluster,allow-oom
local events, starts, posts = unpack(args.windows)
local published = {}
for event, first, last in runs(events) do
  local stored = stored_windows(event, starts, first, last)
  for i = first, last do
    local totals, name = stored[i - first + 1], mark(event, starts[i])
    if totals and struct.unpack('<d', totals) == posts[i] then
      published[#published + 1] = name
    else
      call('ZADD', prefix .. 'due-windows', 'XX', args.now + PUBLISH_DELAY, name)
    end
  end
end
each('ZREM', prefix .. 'due-windows', published)
