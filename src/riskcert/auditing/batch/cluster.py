"""Counting on Dask. Every task is a pure function, so a lost worker costs only time."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from riskcert.auditing.batch.arrays import as_batch
from riskcert.auditing.batch.long_table import Entries, entries, widen
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.batch.tally import Tally, accumulate, merge, tally

_MERGED_AT_ONCE = 8
_BATCHES_A_THREAD = 2
_SECONDS_TO_CONNECT = 10
_ALIGN = "Take all the columns from one Dask frame."


def is_partitioned(values: Any) -> bool:
    """Whether this is a Dask frame or series. It never imports Dask."""
    return hasattr(type(values), "to_delayed") and hasattr(type(values), "divisions")


def tally_partitions(inputs: Mapping[str, Any], question: Question) -> Tally:
    """Count each partition where it lies, on the current Dask scheduler, and merge the counts."""
    from dask import delayed

    if local := [name for name, values in inputs.items() if not is_partitioned(values)]:
        raise ValueError(f"Some inputs are Dask collections, but {local[0]} is not. {_ALIGN}")
    # Optimised one by one, the inputs would each get their own reads and shuffles, and so their
    # own order of rows. Left alone, they share the tasks of the frame that they came from.
    partitions = [values.to_delayed(optimize_graph=False) for values in inputs.values()]
    if len(set(map(len, partitions))) > 1:
        raise ValueError(f"The inputs have different numbers of partitions. {_ALIGN}")
    work = delayed(_count_partition)
    parts = [
        work(dict(zip(inputs, pieces, strict=True)), number, question)
        for number, pieces in enumerate(zip(*partitions, strict=True))
    ]
    if question.is_long:
        return delayed(_count_long)(parts, question).compute()
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [delayed(merge)(parts[start : start + _MERGED_AT_ONCE]) for start in starts]
    return parts[0].compute()


def first_partition(inputs: Mapping[str, Any]) -> dict[str, Any]:
    from dask import compute

    firsts = (values.to_delayed(optimize_graph=False)[0] for values in inputs.values())
    return dict(zip(inputs, compute(*firsts), strict=True))


def tally_remotely(batches: Iterable[Batch], question: Question, address: str) -> Tally:
    """Send batches to a cluster's workers, a few at a time, so they need no access to the file."""
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise ValueError("--scheduler needs Dask: install riskcert[dask].") from error

    # Dask warns of data inside a task, but only such data outlives the worker that got it.
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    with quiet, Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False) as client:
        return accumulate(_results(client, batches, question))


def _results(client: Any, batches: Iterable[Batch], question: Question) -> Iterator[Tally]:
    most = _BATCHES_A_THREAD * max(sum(client.nthreads().values()), 1)
    running: deque[Any] = deque()
    for batch in batches:
        portable = replace(batch, where=_data_row)
        running.append(client.submit(_count_batch, portable, question, pure=False))
        if len(running) >= most:
            yield _result(running.popleft())
    yield from map(_result, running)


def _result(future: Any) -> Tally:
    # Raised afresh, as a traceback rebuilt from a worker's would pass for a fault of ours.
    if type(error := future.exception()) is ValueError:
        raise ValueError(str(error))
    return future.result()


def _data_row(position: int) -> str:
    return f"data row {position + 1}"


def _count_batch(batch: Batch, question: Question) -> Tally:
    return tally([batch], question)


def _count_partition(inputs: Mapping[str, Any], number: int, question: Question) -> Tally | Entries:
    first, *others = inputs.values()
    if not all(first.index.equals(other.index) for other in others):
        raise ValueError(f"The inputs hold different rows in partition {number}. {_ALIGN}")
    where = f"position {{}} of partition {number}".format
    batch = replace(as_batch(inputs, question), where=where)
    return entries(batch, question) if question.is_long else tally([batch], question)


def _count_long(parts: list[Entries], question: Question) -> Tally:
    return tally([widen(parts, question)], question)
