#!lua flags=no-cluster,allow-oom
-- A full Redis must still judge windows, and the alerter notes its progress here.
local version = tonumber(call('HGET', prefix .. 'documents', args.name)) or 0
if version ~= args.version then return 0 end
if ARGV[3] then
  -- From the clock, so that a version is not used twice even if Redis loses what it stored.
  call('HSET', prefix .. 'documents', args.name, text(math.max(args.now, version + 1)))
  call('SET', prefix .. 'document:' .. args.name, ARGV[3])
else
  call('HDEL', prefix .. 'documents', args.name)
  call('UNLINK', prefix .. 'document:' .. args.name)
end
return 1
