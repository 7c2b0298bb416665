#!lua flags=no-cluster,no-writes
return {call('HGET', prefix .. 'documents', args.name), call('GET', prefix .. 'document:' .. args.name)}
