"""Finding news events among posts that name none. It does no I/O and reads no clock.

`documents` turns posts into what is compared, `learn` clusters those into a `Catalog` of stories,
and `match` places posts in them. A file goes through `gather`; a stream, `runtime.stories`.
"""
