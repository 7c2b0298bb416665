#!lua flags=no-cluster,allow-oom
if args.retry_at then return call('ZADD', prefix .. 'outbox', 'XX', text(args.retry_at), ARGV[3]) end
return call('ZREM', prefix .. 'outbox', ARGV[3])
