#!lua flags=no-cluster,no-writes
-- Each event's last `count` windows of time, up to its newest post. Most events have far fewer
-- than that, and are read whole.
local events, found, windows = {}, {}, {}
for i, newest in ipairs(fetch('HMGET', 'newest', args.events)) do
  local event, starts = args.events[i], {}
  local name = 'windows:' .. event
  if newest then
    local last = newest - (newest + args.offset) % args.window
    local first = last - (args.count - 1) * args.window
    if call('HLEN', prefix .. name) > args.count then
      for start = first, last, args.window do starts[#starts + 1] = text(start) end
    else
      for _, start in ipairs(call('HKEYS', prefix .. name)) do
        if tonumber(start) >= first and tonumber(start) <= last then starts[#starts + 1] = start end
      end
    end
  end
  for place, window in ipairs(fetch('HMGET', name, starts)) do
    if window then
      local row = #windows + 1
      events[row], found[row], windows[row] = event, starts[place], window
    end
  end
end
return window_table(events, found, windows)
