"""A group's state, in Redis or in one process's memory."""
