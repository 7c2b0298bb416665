"""Everything that touches a file, a server or a socket."""
