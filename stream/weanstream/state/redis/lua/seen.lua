#!lua flags=no-cluster,no-writes
-- A script, since a client packs one list far faster than thousands of arguments.
return known(args.ids)
