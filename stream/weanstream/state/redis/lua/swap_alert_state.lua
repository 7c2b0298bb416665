#!lua flags=no-cluster
local expired = call('EXISTS', prefix .. 'windows:' .. args.event) == 0
if expired or (call('HGET', prefix .. 'alerts', args.event) or '') ~= ARGV[3] then return 0 end
call('HSET', prefix .. 'alerts', args.event, ARGV[4])
for i = 5, #ARGV do
  -- The fraction keeps the letters of one moment in their order.
  call('ZADD', prefix .. 'due-letters', args.now - (#ARGV - i) / 1024, ARGV[i])
end
return 1
