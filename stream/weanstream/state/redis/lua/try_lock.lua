#!lua flags=no-cluster,allow-oom
call('ZREMRANGEBYSCORE', prefix .. 'locks', '-inf', text(args.now))
return call('ZADD', prefix .. 'locks', 'NX', text(args.until_), args.name)
