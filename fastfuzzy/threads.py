"""The one thread pool. Kernels release the GIL, so plain Python threads run them in parallel."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from fastfuzzy.errors import whole

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor


def count_threads(threads: int | None) -> int:
    """Check a `threads` argument. None means every processor that this process may use."""
    if threads is not None:
        return whole("threads", threads, 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_in_chunks(work: Callable[[int, int], object], n_items: int, chunk: int, threads: int | None) -> None:
    """Call ``work(start, stop)`` on every chunk of ``range(n_items)``, on up to `threads` threads.

    Chunk boundaries do not depend on `threads`, and one thread takes the chunks in order. The caller works
    too and returns to Python between chunks, so Ctrl-C is heard if a chunk takes well under a second.
    """
    n_helpers = min(count_threads(threads), -(-n_items // chunk)) - 1
    starts = iter(range(0, n_items, chunk))
    stopped = False

    def drain() -> None:
        nonlocal stopped
        try:
            for start in starts:
                work(start, min(start + chunk, n_items))
                if stopped:
                    break
        finally:
            stopped = True

    helpers = [_pool().submit(drain) for _ in range(n_helpers)]
    try:
        drain()
    finally:
        # A helper that never started is dropped, so a call from inside the pool cannot wait on itself.
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error


@cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="fastfuzzy")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
