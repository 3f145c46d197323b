"""Signs that a table's rows are not the independent draws that an audit takes them for."""

import re
import shlex
from collections.abc import Iterable, Iterator

import pandas as pd

from riskcert.tabular.cells import as_text

_ROWS_SEEN = 20_000
_MODEL = re.compile(r"(model|llm|system|checkpoint)( name| id| version)?")
_UNIT = re.compile(
    r"(?!class|label|category)(.+ )?(id|uid|uuid)"
    r"|(item|group|patient|user|subject|customer|session"
    r"|document|doc|prompt|question|example)( name)?"
)


class Repeats:
    """Watches the unused columns that are named like a model, an item or a group.

    It reads the first rows and the last one, so its notes do not depend on the batches. The last
    row gives away a table that is sorted by model.

    Parameters
    ----------
    unit
        The group or item column, if there is one. Repeats within one of its values are expected.
    is_long
        Whether the models already have a column of their own.
    """

    def __init__(self, unused: Iterable[str], unit: str | None, is_long: bool) -> None:
        words = {name: _words(name) for name in unused}
        models = [name for name, text in words.items() if _MODEL.fullmatch(text)]
        self._models = [] if is_long else models
        self._units = [
            name for name in words if _UNIT.fullmatch(words[name]) and name not in models
        ]
        self._unit = [] if unit is None else [unit]
        self._first: list[pd.DataFrame] = []
        self._last: list[pd.DataFrame] = []

    @property
    def columns(self) -> list[str]:
        """The columns that `watch` needs."""
        suspects = self._models + self._units
        return suspects + self._unit if suspects else []

    def watch(self, frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for frame in frames:
            if self.columns:
                watched = frame[self.columns]
                if frame.index[0] < _ROWS_SEEN:
                    self._first.append(watched.loc[: _ROWS_SEEN - 1])
                self._last = [watched.loc[max(frame.index[-1], _ROWS_SEEN) :]]
            yield frame

    def notes(self) -> Iterator[str]:
        models = [name for name in self._models if self._repeats(name)]
        units = [name for name in self._units if self._repeats(name)]
        if models:
            item = next(iter(units + self._unit + self._units), "COLUMN")
            yield (
                f"WARNING: column {models[0]!r} seems to name several models, but their rows were "
                f"pooled as one model's. If each row is one model's answer to one item, this bound "
                f"is void: pass {shlex.join(['--model-column', models[0], '--item', item])}."
            )
        elif units:
            yield (
                f"WARNING: values of column {units[0]!r} repeat, but the audit took them for "
                "independent draws. If rows that share a value are related, this bound is too "
                f"tight: pass {shlex.join(['--group', units[0]])}."
            )

    def _repeats(self, name: str) -> bool:
        if not self._first:
            return False
        seen = pd.concat(self._first + self._last)
        texts = pd.DataFrame({column: as_text(seen[column]) for column in [name, *self._unit]})
        values = (texts.drop_duplicates() if self._unit else texts)[name]
        values = values[values != ""]
        return 1 < values.nunique() < len(values)


def _words(name: str) -> str:
    """Split a name such as patientID or model_name into lower-case words."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
