#!lua flags=no-cluster,allow-oom
return lease(prefix .. 'due-letters', args.now, args.until_, args.limit)
