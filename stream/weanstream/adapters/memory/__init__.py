"""The ports in one process's memory, for the demo, the report and simulations."""

from weanstream.adapters.memory.log import MemoryLog
from weanstream.adapters.memory.monitor import MemoryMonitor
from weanstream.adapters.memory.store import MemoryStore

__all__ = ["MemoryLog", "MemoryMonitor", "MemoryStore"]
