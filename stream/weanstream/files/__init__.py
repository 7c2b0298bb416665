"""Researchers' files in, and tables out."""

from weanstream.files.account import Account
from weanstream.files.reader import Loaded, read_objects, read_posts
from weanstream.posts.options import Reading

__all__ = ["Account", "Loaded", "Reading", "read_objects", "read_posts"]
