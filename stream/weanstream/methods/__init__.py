"""From a post's reading to its vector, and from vectors to shares."""
