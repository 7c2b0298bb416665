"""Files that grow, appear and are rewritten, as batches of new posts.

`follower` finds what has changed, `growing` reads one file's news, `records` tells where its last
whole row ends, `seen` settles ids against all earlier rows, `orphans` holds replies until their
thread comes, and `displaced` keeps what a rewrite has removed.
"""

from weanstream.files.follow.follower import Follower, News

__all__ = ["Follower", "News"]
