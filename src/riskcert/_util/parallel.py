"""Work shared among joblib's workers, on whichever backend the user has chosen."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed, wrap_non_picklable_objects
from joblib.parallel import get_active_backend

from riskcert._util.progress import track

Result = TypeVar("Result")


def parallel_map(
    work: Callable[[Any], Result], items: Sequence[Any], description: str, n_jobs: int | None
) -> list[Result]:
    """``work(item)`` for each item, in order and with progress; on threads by default."""
    style = "generator"
    if not get_active_backend()[0].supports_return_generator:
        # The multiprocessing backend neither gives results one by one nor sends a closure.
        style, work = "list", wrap_non_picklable_objects(work, keep_wrapper=False)
    pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as=style)
    return list(track(pool(map(delayed(work), items)), description, len(items)))
