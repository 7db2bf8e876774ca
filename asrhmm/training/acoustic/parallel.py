"""Running jobs here, on this machine's cores or on a Dask cluster, with results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from asrhmm.batch.workers import cluster, processes

Map = Callable[[Iterable[Callable[[], Any]]], Iterable[Any]]
_CLUSTER_AHEAD = 64


@contextmanager
def runner(jobs: int, scheduler: str | None) -> Iterator[Map]:
    if scheduler is None and jobs == 1:
        yield lambda work: (job() for job in work)
    else:
        with cluster(scheduler) if scheduler else processes(jobs) as executor:
            yield partial(_in_order, executor, max(2 * jobs, _CLUSTER_AHEAD * bool(scheduler)))


def _in_order(executor: Executor, ahead: int, work: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    """`Executor.map` would submit everything, and hold every shard's statistics at once."""
    running: deque[Future[Any]] = deque()
    for job in work:
        running.append(executor.submit(_on_one_thread, job))
        if len(running) >= ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _on_one_thread(job: Callable[[], Any]) -> Any:
    """BLAS rounds differently with more threads, and the model must not depend on the machine."""
    with threadpool_limits(1):
        return job()
