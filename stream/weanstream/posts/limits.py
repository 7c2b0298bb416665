"""What one input may hold. Past any of these a post is rejected, with the limit as its reason."""

MESSAGE_BYTES = 1 << 20
"""A Kafka message, a line of JSON, or a text before its markup is removed."""

NESTING = 32
TEXT_CHARS = 20_000
"""With its repost chain. Weibo's own limit for a long post is a fraction of this."""

ID_CHARS = 128
EVENTS = 64
EVENT_CHARS = 200
FACET_CHARS = 100
"""A category, a platform or a region."""
URL_CHARS = 2_048

FIRST_YEAR, LAST_YEAR = 1970, 2999
