"""A briefing as a document, and that document in each format."""
