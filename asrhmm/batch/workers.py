"""Run a job over recordings: in this process, on this machine's cores, or on a Dask cluster."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from asrhmm import runtime
from asrhmm.batch.inputs import Input
from asrhmm.batch.job import Job, Outcome
from asrhmm.errors import AsrhmmError, SetupError

T = TypeVar("T")
_IN_FLIGHT = 2000  # enough for a large cluster, without a future for each of a million files
_CONNECT_SECONDS = 10
_ORPHAN_SECONDS = 10  # an idle worker leaves, so that none outlives a killed parent


def run(
    job: Job,
    inputs: Sequence[Input],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, float], object] = lambda index, seconds: None,
) -> Iterator[tuple[int, Outcome]]:
    """Yield each input's index and outcome as it finishes.

    `progress` hears how far a recording has got, for those that this process transcribes itself.
    """
    alone = scheduler is None and (jobs == 1 or len(inputs) == 1)
    own_job = replace(job, decoding=replace(job.decoding, threads=jobs))
    shared = {}
    for index, item in enumerate(inputs):
        if item.problem:
            yield index, Outcome(error=item.problem)
        elif alone or item.is_pipe:
            yield index, own_job(item.path, partial(progress, index))
        else:
            shared[index] = Path(item.path).absolute()
    if shared:
        with cluster(scheduler) if scheduler else processes(min(jobs, len(shared))) as executor:
            yield from _share(executor, replace(job, decoding=job.decoding.absolute()), shared)


def in_order(finished: Iterable[tuple[int, T]]) -> Iterator[tuple[int, T]]:
    """Hold back each item until those with lower indices have passed."""
    waiting, expected = {}, 0
    for index, item in finished:
        waiting[index] = item
        while expected in waiting:
            yield expected, waiting.pop(expected)
            expected += 1


def _share(executor: Executor, job: Job, paths: dict[int, Path]) -> Iterator[tuple[int, Outcome]]:
    unsent = iter(paths.items())
    running: dict[Future[Outcome], int] = {}
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    for _ in paths:
        for index, path in islice(unsent, _IN_FLIGHT - len(running)):
            future = executor.submit(job, path)
            running[future] = index
            future.add_done_callback(finished.put)
        future = finished.get()
        yield running.pop(future), _outcome(future)


def _outcome(future: Future[Outcome]) -> Outcome:
    if future.cancelled():
        raise AsrhmmError("the cluster dropped the job; with --output-dir, a rerun resumes it")
    error = future.exception()
    if type(error).__name__ == "KilledWorker":  # Dask gives up on a task after several deaths
        return Outcome(error="every worker that read it died")
    return future.result()


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Worker processes, each on one core, that end with the block however it ends."""
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(
        count, timeout=_ORPHAN_SECONDS, initializer=_start_worker, env=runtime.ONE_THREAD
    )
    try:
        yield executor
    except BrokenExecutor:
        raise AsrhmmError("a worker was killed, perhaps for memory: try fewer --jobs") from None
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers, without tracebacks
    runtime.announce_compilation()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise SetupError("--scheduler needs Dask: pip install 'asrhmm[dask]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise SetupError(f"{address}: no Dask scheduler answers there") from None
    with client:
        yield client.get_executor(pure=False)
