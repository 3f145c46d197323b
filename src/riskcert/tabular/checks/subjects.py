"""Columns that name a subject, such as a patient, who is on several rows.

A measurement also repeats its values, and a topic also bears on the label. What tells a subject
from them is many values with few rows each, whose rows are alike in a way that no trend explains.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.checks.agreement import (
    NO_SIGN,
    Agreement,
    Codes,
    Matches,
    Sharing,
    beyond_chance,
    beyond_neighbours,
    indicators,
    matches,
)
from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.columns import has_number_dtype
from riskcert.tabular.frames import listing
from riskcert.tabular.names import is_subject_name

FEWEST_SUBJECTS = 8
# With fewer values than this, a column needs a telling name. Words are a category
# unless there are many.
_MANY_CODES, _MANY_WORDS = 20, 100
# How often luck may pass for a sign, in a column with a telling name and in all others together.
_FALSE_SIGN_NAMED, _FALSE_SIGN = NO_SIGN, 1e-4
# How much related rows must add to the variance of a mean, as a share of it, to stop a run.
_HARM_OF_IDS, _HARM_OF_MEASUREMENTS = 0.25, 0.5
_LARGEST_SUBJECT = 30
MOST_COMPARED = 60
# Messages that are drawn one by one repeat too, but under this share of the different ones do.
# More may if some are far commoner than others, which copying at random does not bring about.
_REPEATED_MESSAGES, _REPEATED_IF_UNEVEN = 0.4, 0.65
_PERCENTILES = 101
_TOPIC = re.compile(r"(?i)class|label|target|categor|topic|task|intent|pred|answer")
_PERSON = re.compile(
    r"(?i)patient|particip|person|subj|user|customer|speaker|author|donor|animal|mrn"
)


@dataclass
class Rows:
    """Some rows of a table, with their outcomes, and their groups if the user named any."""

    frame: pd.DataFrame
    outcomes: Mapping[str, NDArray[np.float64]]
    groups: Codes | None
    classes: int
    _codings: dict[str, Coding] = field(default_factory=dict)

    def coding(self, name: str) -> Coding:
        if name not in self._codings:
            self._codings[name] = Coding.of(self.frame[name])
        return self._codings[name]

    def repeating(self) -> list[str]:
        """The columns that may have many repeated values. Most numeric ones are cleared at once."""
        numeric = has_number_dtype(self.frame)
        ordered = np.sort(self.frame.loc[:, numeric].to_numpy(float, na_value=np.nan), axis=0)
        tied = ordered[1:] == ordered[:-1]
        may_repeat = ~numeric
        may_repeat[numeric] = 1 + (tied[1:] & ~tied[:-1]).sum(axis=0) >= FEWEST_SUBJECTS
        return self.frame.columns[may_repeat].tolist()


@dataclass
class Suspect:
    """One column, looked at as if it named subjects. ``tried`` counts the columns so looked at."""

    name: str
    rows: Rows
    tried: int = 1

    @cached_property
    def codes(self) -> Codes:
        """Each row's value. A named group is known to be related, so one row stands for it."""
        codes, groups = self._coding.codes, self.rows.groups
        if groups is None:
            return codes
        is_repeat = pd.Series(groups * (self._coding.count + 1) + codes).duplicated()
        return np.where(is_repeat, -1, codes)

    @cached_property
    def sharing(self) -> Sharing:
        return Sharing.of(self.codes)

    @property
    def repeats(self) -> bool:
        return self._coding.count >= FEWEST_SUBJECTS and len(self.sharing.sizes) > 0

    @property
    def looks_like_id(self) -> bool:
        """Whether it deserves a warning, if there is no sign."""
        if self.repeats_by_nature:
            return False
        if not self.repeats or is_subject_name(self.name):
            return self.repeats
        is_code = self._coding.kind == "code"
        return is_code and len(self.sharing.sizes) >= _MANY_CODES and self._comes_in_runs

    @cached_property
    def signs(self) -> list[str]:
        """Why the column names subjects, in words; nothing if it does not seem to."""
        if not self._is_plausible or len(self.sharing.sizes) < FEWEST_SUBJECTS:
            return []
        if self.repeats_by_nature:
            return []
        sharp = self._agreeing(beyond_neighbours if self._coding.is_ordered else beyond_chance)
        if self._is_measurement:
            mostly_shared = len(self.sharing.rows) > 0.6 * self._counts.sum()
            return [*sharp, *self._constants] if sharp and mostly_shared and self._constants else []
        # Ids may be sorted by the outcome, and then neighbours agree too.
        alike = sharp or self._agreeing(beyond_chance)
        if sharp or (alike and (self._is_named or self._by_design or self._traits)):
            return [*alike, *self._constants, *self._by_design]
        is_listed = self._comes_in_runs and not self._is_topic
        if (self._is_named or is_listed or self._by_design) and self._constants:
            return [*self._constants, *self._by_design]
        return self._by_design if any(map(self._is_condition, self.splitters)) else []

    @cached_property
    def splitters(self) -> list[str]:
        """The columns that tell one value's rows apart, such as a visit or a filter."""
        # Two columns with about as many values each are the axes of a grid.
        most = len(self.sharing.sizes) / 2
        few = [name for name in self._others if self.rows.coding(name).count <= most]
        return [name for name in few if self._matches(name).tells_apart]

    @property
    def is_surely_id(self) -> bool:
        """Whether grouping by it is the remedy, even if its rows are copies."""
        return self._is_named or self._coding.kind == "code"

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Of several columns that mark the same subjects, the likeliest id comes first."""
        return not self._is_named, self._is_measurement, -self._coding.count

    def explains(self, other: "Suspect") -> bool:
        """Whether the rows that share another column's value mostly share this one's."""
        found = matches(other.sharing, self._coding.codes)
        return found.same >= 0.5 * found.pairs > 0

    @cached_property
    def repeats_by_nature(self) -> bool:
        """Whether these are messages of which a few are common, as "ok, thanks" is.

        Equal messages agree in their label and are still independent. Oversampling, a join or
        several rows for each passage repeat most of the texts, in all rows or in one class.
        """
        if not self._coding.is_content:
            return False
        filled = self.codes >= 0
        parts = [filled]
        if "labels" in self.rows.outcomes:
            parts += [filled & (marks > 0) for marks in self.rows.outcomes["labels"].T]
        counts = [np.unique(self.codes[part], return_counts=True)[1] for part in parts]
        judged = [counts[0], *(each for each in counts[1:] if len(each) >= _MANY_CODES)]
        are_few = all(
            np.mean(each > 1)
            < (_REPEATED_IF_UNEVEN if each.var() > 2 * each.mean() else _REPEATED_MESSAGES)
            for each in judged
        )
        return are_few and not (self.repeats and any(map(self._is_condition, self.splitters)))

    @cached_property
    def _is_named(self) -> bool:
        """People may have any number of rows. A "subject" in words is a topic."""
        if self.name.lower() == "subject" and self._coding.kind != "whole":
            return self._coding.kind == "code" and self._has_few_rows_each
        is_person = bool(_PERSON.search(self.name))
        return is_subject_name(self.name) and (is_person or self._has_few_rows_each)

    @cached_property
    def _coding(self) -> Coding:
        return self.rows.coding(self.name)

    @cached_property
    def _counts(self) -> Codes:
        """The number of rows with each value, in the values' order."""
        counts = np.bincount(self.codes[self.codes >= 0])
        return counts[counts > 0]

    @cached_property
    def _has_few_rows_each(self) -> bool:
        """Whether the middle row shares its value with fewer rows than there are values."""
        counts = self._counts
        return bool(counts[counts <= len(counts)].sum() > counts.sum() / 2)

    @property
    def _is_plausible(self) -> bool:
        # With no more values than there are classes, it may be the label or a prediction of it.
        return self._is_named or self._coding.count >= max(_MANY_CODES, 2 * self.rows.classes)

    @cached_property
    def _is_topic(self) -> bool:
        """Whether it looks like a category, which is expected to bear on the label."""
        has_few_words = self._coding.kind == "word" and self._coding.count < _MANY_WORDS
        if has_few_words and not self.splitters:
            return True
        return not self._has_few_rows_each or bool(_TOPIC.search(self.name))

    @cached_property
    def _is_measurement(self) -> bool:
        kind = self._coding.kind
        if self._is_named or kind != "whole":
            return not self._is_named and kind in ("fraction", "date")
        return is_like_a_measurement(self._counts)

    def _agreeing(self, compare: Callable[[Sharing, NDArray[np.float64]], Agreement]) -> list[str]:
        names = [
            name
            for name, values in self.rows.outcomes.items()
            if self._matters(compare(self.sharing, values))
        ]
        return [f"rows with one value agree in their {names[0]}"] if names else []

    def _matters(self, found: Agreement) -> bool:
        if self._is_named:
            return found.chance < _FALSE_SIGN_NAMED
        # One very common value, such as 0, is no subject.
        sizes = np.minimum(self.sharing.sizes, _LARGEST_SUBJECT)
        related = (sizes * (sizes - 1)).sum() / self._counts.sum()
        harm = _HARM_OF_MEASUREMENTS if self._is_measurement else _HARM_OF_IDS
        least = 0.4 if self._is_topic else 0.2 if self._is_measurement else 0.1
        return found.chance < _FALSE_SIGN / self.tried and found.share >= max(least, harm / related)

    @cached_property
    def _others(self) -> list[str]:
        return [name for name in self.rows.frame.columns[: MOST_COMPARED + 1] if name != self.name]

    def _matches(self, name: str) -> Matches:
        return matches(self.sharing, self.rows.coding(name).codes)

    @cached_property
    def _constant_columns(self) -> list[str]:
        return [
            name
            for name in self._others
            if self._matches(name).is_constant and not self._restates(name)
        ]

    def _restates(self, name: str) -> bool:
        """Whether another column is this one under other names."""
        other = self.rows.coding(name)
        return other.count == self._coding.count and not (
            other.kind == "fraction" and self._follows_no_trend(name)
        )

    @property
    def _constants(self) -> list[str]:
        names = (
            self._traits if self._is_measurement or not self._by_design else self._constant_columns
        )
        return [f"they never differ in {listing(names, 3)}"] if names else []

    @cached_property
    def _traits(self) -> list[str]:
        """The constant columns that are not just this one's ranges, as age bands are of age."""
        return [
            name
            for name in self._constant_columns
            if not self._coding.is_ordered or self._follows_no_trend(name)
        ]

    def _follows_no_trend(self, name: str) -> bool:
        other = self.rows.coding(name)
        values = (
            other.codes[:, None].astype(float) if other.is_ordered else indicators(other.codes + 1)
        )
        return beyond_neighbours(self.sharing, values).share > 0.3

    @cached_property
    def _by_design(self) -> list[str]:
        """Patterns that rows drawn one by one do not make."""
        if not self._has_few_rows_each:
            return []
        if self.splitters:
            return [f"{self.splitters[0]!r} tells them apart"]
        # Percentile ranks, and the topics of a test, have equal counts too.
        is_even = self._counts.var() < 0.1 * self._counts.mean() and self._counts.mean() >= 1.9
        is_rank = self._coding.is_ordered and len(self._counts) <= _PERCENTILES
        is_design = is_even and not is_rank and not self._is_topic
        return ["every value has about as many rows"] if is_design else []

    def _is_condition(self, splitter: str) -> bool:
        """Whether each subject was seen once under each value of that column."""
        is_telling = self._is_named or not self.rows.coding(splitter).is_ordered
        return is_telling and not self._matches(splitter).same

    @cached_property
    def _comes_in_runs(self) -> bool:
        codes = self.codes[self.codes >= 0]
        repeats = len(codes) - len(self._counts)
        return self._has_few_rows_each and int(np.sum(codes[1:] == codes[:-1])) >= 0.9 * repeats


def is_like_a_measurement(counts: Codes) -> bool:
    """Whether values near a common one are common too, given the count of each in order."""
    logs = np.log(counts) - np.log(counts).mean()
    return bool(logs.std() > 0.5 and logs[1:] @ logs[:-1] > 0.5 * (logs @ logs))


def suspects(rows: Rows) -> Iterator[Suspect]:
    names = rows.repeating()
    return (Suspect(name, rows, len(names)) for name in names)
