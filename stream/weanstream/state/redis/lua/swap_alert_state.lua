#!lua flags=no-cluster,allow-oom
-- A full Redis must still take an alert, or the window that raised it would never be released.
local event = args.event
local expired = call('EXISTS', prefix .. 'windows:' .. event) == 0
if expired or (call('HGET', prefix .. 'alert-states', event) or '') ~= ARGV[3] then return 0 end
call('HSET', prefix .. 'alert-states', event, ARGV[4])
if args.firing then
  call('SADD', prefix .. 'firing', event)
  local place = call('ZSCORE', prefix .. 'refresh-queue', event)
  if place then call('ZADD', prefix .. 'refresh-queue', text(place % LANE_WIDTH), event) end
elseif args.firing == false then
  call('SREM', prefix .. 'firing', event)
end
for i = 5, #ARGV do
  -- The fraction keeps the messages of one moment in their order.
  call('ZADD', prefix .. 'outbox', text(args.now - (#ARGV - i) / 1024), ARGV[i])
end
return 1
