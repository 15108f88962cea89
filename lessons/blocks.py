"""Long work, cut into blocks of bounded memory that run on all the allowed cores."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from lessons import progress

CELLS = 2**17  # numbers in one block's largest array: a megabyte, which stays in the CPU's cache
QUOTA = Path("/sys/fs/cgroup/cpu.max")  # where a container states its share of the CPUs

_worker = threading.local()
_libraries = cache(ThreadpoolController)


def cores() -> int:
    """Return how many CPUs this process may use."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    if QUOTA.exists() and (quota := QUOTA.read_text().split())[0] != "max":
        limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    if "CPU_LIMIT" in os.environ:  # set by JupyterHub
        limits.append(math.ceil(float(os.environ["CPU_LIMIT"])))
    return min(limit or 1 for limit in limits)


def in_blocks(work: Callable[[np.ndarray], np.ndarray], total: int, cells_each: int) -> np.ndarray:
    """Call ``work`` on runs of the numbers 0 to total - 1, and stack the rows that it returns.

    The runs depend on the size of the job alone, so the result is the same on any machine.
    """
    size = max(1, CELLS // cells_each)
    if total <= size:
        return work(np.arange(total))
    starts = range(0, total, size)
    nested = hasattr(_worker, "stop")
    stop = _worker.stop if nested else threading.Event()

    def run(start: int) -> np.ndarray:
        _worker.stop = stop
        if stop.is_set():
            raise CancelledError
        return work(np.arange(start, min(start + size, total)))

    if nested:  # every core is busy already
        return np.concatenate([run(start) for start in starts])
    threads = cores()
    # Our threads fill the cores, so the linear algebra library must not start its own.
    with _libraries().limit(limits=1), ThreadPoolExecutor(threads) as pool:

        def finished() -> Iterator[np.ndarray]:
            waiting: deque[Future[np.ndarray]] = deque()
            for start in starts:
                waiting.append(pool.submit(run, start))
                if len(waiting) > 4 * threads:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

        try:
            return np.concatenate(list(progress.hook(finished(), len(starts))))
        finally:
            stop.set()  # after an Interrupt, the workers give up at their next block
