"""Run a job over recordings: in this process, on this machine's cores, or on a Dask cluster."""

import math
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait
from queue import SimpleQueue
from typing import TypeVar

from asrhmm import runtime
from asrhmm.batch.inputs import Input
from asrhmm.batch.job import Job, Outcome
from asrhmm.errors import AsrhmmError, SetupError, missing_extra

T = TypeVar("T")
_IN_FLIGHT = 2000  # enough for a large cluster, without a future for each of a million files
_CONNECT_SECONDS = 10


def run(
    job: Job,
    inputs: Sequence[Input],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, float], object] = lambda index, seconds: None,
) -> Iterator[tuple[int, Outcome]]:
    """Yield each input's index and outcome as it finishes.

    `progress` hears how far a recording has got, for those that this process takes itself.
    """
    alone = scheduler is None and (jobs == 1 or len(inputs) == 1)
    own_job = replace(job, decoding=replace(job.decoding, threads=jobs))
    shared = {}
    for index, item in enumerate(inputs):
        if item.problem:
            yield index, Outcome(error=item.problem)
        elif alone or item.is_pipe:
            yield index, own_job(item, partial(progress, index))
        else:
            shared[index] = item.absolute()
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


def _share(executor: Executor, job: Job, inputs: dict[int, Input]) -> Iterator[tuple[int, Outcome]]:
    unsent = iter(inputs.items())
    running: dict[Future[Outcome], int] = {}
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    for _ in inputs:
        for index, item in islice(unsent, _IN_FLIGHT - len(running)):
            future = executor.submit(job, item)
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

    lifeline, held_end = Pipe(duplex=False)
    executor = ProcessPoolExecutor(
        count, initializer=_start_worker, initargs=(lifeline,), env=runtime.ONE_THREAD
    )
    try:
        with lifeline, executor, held_end:
            with _ignoring_ctrl_c():  # which the workers inherit: it is the parent's to handle
                executor.submit(int)  # the first task starts them all
            yield executor
    except BrokenExecutor:
        raise AsrhmmError("a worker was killed, perhaps for memory: try fewer --jobs") from None


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, earlier)
        yield


def _start_worker(lifeline: Connection) -> None:
    """A worker leaves, even in mid-file, as soon as its parent closes the line or dies."""
    from joblib.externals.loky import process_executor

    def leave_with_parent() -> None:
        wait([lifeline])
        os._exit(0)

    # loky would take a loaded model for a leak and restart the worker; it has no public switch.
    process_executor._MEMORY_LEAK_CHECK_DELAY = math.inf
    threading.Thread(target=leave_with_parent, daemon=True).start()
    runtime.announce_compilation()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of the Dask scheduler at `address`, such as tcp://host:8786."""
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise missing_extra("dask", "--scheduler") from None
    try:
        # Tried first, because a Client that fails to connect then hangs while it closes.
        socket.create_connection(get_address_host_port(address), _CONNECT_SECONDS).close()
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise SetupError(f"{address}: no Dask scheduler answers there") from None
    with client:
        yield client.get_executor(pure=False)
