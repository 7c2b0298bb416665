"""A group's state in one process's memory, for files, the demo and simulations."""

from weanstream.state.memory.store import MemoryStore

__all__ = ["MemoryStore"]
