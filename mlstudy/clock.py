"""The CPU time of a thread, with the time that other processes spent on its behalf."""

import time
from contextvars import ContextVar

_elsewhere = ContextVar("seconds spent in other processes", default=0.0)


def cpu_time() -> float:
    """CPU seconds so far. Only the difference between two readings has a meaning."""
    return time.thread_time() + _elsewhere.get()


def charge(seconds: float) -> None:
    """Count work that another process did for this thread."""
    _elsewhere.set(_elsewhere.get() + seconds)
