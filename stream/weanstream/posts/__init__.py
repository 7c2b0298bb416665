"""Posts in any shape that crawlers write, to the POSTS table. Shared by the worker and by files."""
