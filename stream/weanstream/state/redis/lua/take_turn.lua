#!lua flags=no-cluster,allow-oom
call('ZREMRANGEBYSCORE', prefix .. 'turns', '-inf', args.now)
return call('ZADD', prefix .. 'turns', 'NX', args.until_, args.name)
