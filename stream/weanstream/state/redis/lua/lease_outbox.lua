#!lua flags=no-cluster,allow-oom
return lease('outbox', args.now, args.until_, args.limit)
