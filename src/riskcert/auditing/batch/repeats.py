"""Whether an audit's rows are the independent draws, of one kind, that it takes them for."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert._util.text import as_argument
from riskcert.auditing.batch.numbers import losses_of
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.batch.selection import Selection
from riskcert.auditing.matching import match, read_labels
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.checks import AssumptionError, Screening, Watch
from riskcert.tabular.checks.agreement import Sharing, matches
from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.checks.findings import check_subjects, remedy_of_accepting
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.values import read_values

_MODEL = re.compile(r"(?i)(model|llm|system|checkpoint)[\W_]?(name|id|version)?")
_REPEAT = re.compile(
    r"(?i)(epoch|seed|rep(eat|licate|etition)?|trial|run|sample|attempt|rollout|draw)"
    r"[\W_]?(id|idx|index|no|num|number)?"
)
_MODELS_SCORED = 8
# Kinds of row whose mean losses are this far apart make a blend that describes neither.
_WIDE_GAP, _STANDARD_ERRORS = 0.25, 5


class RepeatCheck:
    """Judges the rows that pass its ``watch``. ``roles`` has the columns of a Batch by part."""

    def __init__(
        self, roles: Mapping[str, Sequence[str]], question: Question, accept: Collection[str]
    ) -> None:
        self._roles, self._question, self._accept = roles, question, accept
        self._models = list(roles["models"][:_MODELS_SCORED])
        self._naming = [*roles["model"], *roles["items"]]
        kept = [*roles["truth"], *self._models, *roles["judge"], *roles["group"], *self._naming]
        self._kept = list(dict.fromkeys(kept))
        # Few rows have a true value beside a judge, whose verdicts then show which are related.
        self._labelling = (roles["judge"] or roles["truth"]) if roles["truth"] else ()
        if roles["judge"] and not roles["truth"]:
            self._models = list(roles["judge"])
        self.watch = Watch(
            kept, [*roles["items"], *roles["group"]], ignored=[*roles["models"], *roles["ranks_by"]]
        )
        self._pooled: dict[str, set[str]] = {}

    def read(
        self, table: TableStream, selection: Selection, again: Callable[[], TableStream] | None
    ) -> Iterator[pd.DataFrame]:
        """Yield the selected rows, as `Watch.read` does."""
        used = [name for names in [*self._roles.values(), selection.columns] for name in names]
        if not self._roles["model"]:
            spare = set(table.plain_columns).difference(table.find(used), self._accept)
            self._pooled = {name: set() for name in sorted(spare) if _MODEL.fullmatch(name)}
        for frame in self.watch.read(table, [*used, *self._pooled], again, selection.apply):
            for name, seen in self._pooled.items():
                if len(seen) < 2:
                    seen.update(filter(None, read_values(frame[name])[1]))
            yield frame

    def check_items(self) -> None:
        """Stop if a column splits the rows that a long table would average as repeats."""
        for name, _ in self._splitters(self._naming):
            if _MODEL.fullmatch(name) and not self._roles["model"]:
                raise AssumptionError(_pooled(name, *self._roles["items"]))
            items = shlex.join([*self._roles["items"], name])
            raise AssumptionError(
                f"One model has several rows for an item, and column {name!r} tells them apart, so "
                f"their average would blend different things. If they are different items, pass "
                f"--item {items}. To audit one kind, pass --where {as_argument(name + '=VALUE')}. "
                f"If they are repeats of one item, pass {remedy_of_accepting(name)}."
            )

    def screening(self) -> Screening:
        """Stop at related rows, or at groups that blend kinds of row; give the warnings."""
        excerpts = self.watch.judged_by(self._labels, self._units, self._losses)
        try:
            found = check_subjects(excerpts, self._accept)
        except AssumptionError as error:
            raise AssumptionError(self._advice(error) + str(error)) from None
        if not self._naming:
            self._check_blend()
        items = self._roles["group"]
        found.warnings += [
            _pooled(name, *items) for name, seen in self._pooled.items() if len(seen) > 1
        ]
        found.accept_the_rest(self._accept)
        return found

    def first_rows(self) -> pd.DataFrame:
        """The columns with no role at the table's start, by position, and one row of each group."""
        rows, _ = next(self.watch.excerpts())
        is_repeat = np.zeros(len(rows), bool)
        if (units := self._units(rows)) is not None:
            is_repeat = pd.Series(units).duplicated().to_numpy()
        return rows.drop(columns=self._kept)[~is_repeat]

    def _advice(self, error: AssumptionError) -> str:
        """Where grouping would blend models or filters, say first what to do in its place."""
        column = as_argument(error.column)
        for name in error.splitters:
            if _MODEL.fullmatch(name):
                return f"{_pooled(name, error.column)} Otherwise: "
        for name in (name for name in error.splitters if not _REPEAT.fullmatch(name)):
            return (
                f"Rows with one value of {error.column!r} differ in {name!r}. To audit one kind "
                f"of them, pass --where {as_argument(name + '=VALUE')}; if they are unrelated "
                f"items, pass --item {as_argument(name)} {column}. Otherwise: "
            )
        return ""

    def _check_blend(self) -> None:
        for name, rows in self._splitters(self._roles["group"]):
            if name in self._roles["slices"] or (kinds := Coding.of(rows[name])).is_ordered:
                continue
            by_kind = pd.Series(self._losses(rows)).groupby(kinds.codes).agg(["mean", "count"])
            low, high = by_kind.loc[by_kind["mean"].idxmin()], by_kind.loc[by_kind["mean"].idxmax()]
            noise = np.sqrt(0.25 / low["count"] + 0.25 / high["count"])
            if high["mean"] - low["mean"] > max(_WIDE_GAP, _STANDARD_ERRORS * noise):
                raise AssumptionError(
                    f"Column {name!r} tells a group's rows apart, and their mean loss runs from "
                    f"{low['mean']:.0%} to {high['mean']:.0%} with it, so one bound would blend "
                    f"different things. To audit one kind, pass --where "
                    f"{as_argument(name + '=VALUE')}; to see each, --slice {as_argument(name)}. "
                    f"If the blend is what you want, pass {remedy_of_accepting(name)}."
                )

    def _splitters(self, naming: Sequence[str]) -> Iterator[tuple[str, pd.DataFrame]]:
        """The columns that tell apart rows with one name, each with an excerpt that shows it."""
        for rows, _ in self.watch.excerpts() if naming else ():
            sharing = Sharing.of(_numbered(rows, naming))
            for name in rows.columns.drop(self._kept) if len(sharing.rows) else ():
                is_excused = name in self._accept or _REPEAT.fullmatch(name)
                if not is_excused and matches(sharing, Coding.of(rows[name]).codes).tells_apart:
                    yield name, rows

    def _units(self, rows: pd.DataFrame) -> NDArray[np.intp] | None:
        naming = self._roles["group"] or self._roles["items"]
        return _numbered(rows, naming) if naming else None

    def _labels(self, rows: pd.DataFrame) -> pd.Series | None:
        labelling = () if self._question.measures else self._labelling
        return next((rows[name] for name in labelling), None)

    def _losses(self, rows: pd.DataFrame) -> NDArray[np.float64]:
        """Each row's mean loss over the first few models."""
        if (measures := self._question.measures) and self._labelling:
            found = losses_of(as_numbers(rows[self._labelling[0]]), rows[self._models], measures)
            return found[measures.claims[0]].mean(axis=0)
        if (labels := self._labels(rows)) is not None:
            exact = self._question.exact
            truth = read_labels(labels, exact)
            if (rule := self._question.score_rule) and self._question.given == "scores":
                known = match(*truth, rows[[]], exact, self._question.positive)
                return rule.misplacement(known.answers.is_positive, rows[self._models])
            return match(*truth, rows[self._models], exact).answers.wrong.mean(axis=0)
        mean = np.mean([as_numbers(rows[name]) for name in self._models], axis=0)
        return self._question.losses(mean)


def check_batch(
    batch: Batch, columns: pd.DataFrame, question: Question, accept: Collection[str]
) -> Screening:
    """Judge inputs in memory, of which only ``columns`` may show that rows are related."""
    if not columns.size:
        return Screening()
    given = batch.frames | {"models": batch.models.iloc[:, :_MODELS_SCORED]}
    del given["slices"]
    given["ranks_by"] = batch.ranks_by.iloc[:, :0]
    if question.measures:
        # The models' columns already hold their losses.
        given["truth"] = batch.truth.iloc[:, :0]
    # Inputs may share a name, as a file's columns cannot.
    frames = {role: frame.add_prefix(f"\0{role} ") for role, frame in given.items()}
    roles = {role: frame.columns.tolist() for role, frame in frames.items()}
    check = RepeatCheck(roles | {"slices": batch.slices.columns.tolist()}, question, accept)
    check.watch.add(pd.concat([*frames.values(), columns], axis="columns"))
    return check.screening()


def _pooled(models: str, *items: str) -> str:
    options = shlex.join(["--model-column", models, "--item", *(items or ["COLUMN"])])
    return (
        f"Column {models!r} seems to name several models. Their rows pooled give no bound on any "
        f"of them: pass {options}."
    )


def _numbered(rows: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.intp]:
    return rows.groupby(list(columns), sort=False, dropna=False, observed=True).ngroup().to_numpy()
