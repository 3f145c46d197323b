"""Which answer each true label got in a batch: as counts that merge, and as costs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.slices import MOST_GAP_LEVELS
from riskcert.auditing.matching import key_reader, read_labels
from riskcert.auditing.totals import Coded
from riskcert.certificate.metrics import Answers
from riskcert.certificate.metrics.labels import BLANK
from riskcert.tabular.costs import cost_table

# With groups, the name of the sums that count negative rows that are called positive.
ALARMS = "alarms"
_MOST_PAIRS = 2_000_000
# By a model's line, a slice column and its level; the last two are None for all rows.
PairCounts = Mapping[tuple[int, int | None, str | None], Counter[tuple[str, str]]]


@dataclass(frozen=True)
class Answered:
    """The keys of a batch's true labels, and of each model's answers."""

    truth: Coded
    models: Sequence[Coded]

    @classmethod
    def of(cls, truth: Coded, labels: pd.DataFrame, answers: Answers, question: Question) -> Self:
        if question.cutoff is not None and answers.is_positive is not None:
            sides = np.array(sides_of_cutoff(question), object)
            lines = (Coded((~line).astype(np.uint32), sides) for line in answers.flagged)
            return cls(Coded((~answers.is_positive).astype(np.uint32), sides), list(lines))
        key, models = key_reader(question.exact), []
        for _, column in labels.items():
            codes, texts = read_labels(column, question.exact)
            models.append(Coded.of(codes, [key(text) if text.strip() else BLANK for text in texts]))
        return cls(truth, models)

    def costs(self, question: Question) -> NDArray[np.float64]:
        """Each answer's cost over the highest. The audit's last step refuses unpriced labels."""
        assert question.cost is not None
        key, truth = key_reader(question.exact), self.truth
        lines = []
        for model in self.models:
            if len(truth.levels) * len(model.levels) > _MOST_PAIRS:
                raise ValueError("There are more labels than a cost matrix can have.")
            table = cost_table(question.cost, truth.levels, model.levels, key)
            lines.append(table[truth.codes, model.codes])
        return np.reshape(lines, (-1, len(truth.codes))) / question.terms.highest_cost

    def counted(self, levels: Mapping[int, Coded]) -> PairCounts:
        columns: dict[int | None, Coded] = {None: Coded(self.truth.codes * 0, [None])}
        for place, column in levels.items():
            if len(np.unique(column.codes)) <= MOST_GAP_LEVELS:
                columns[place] = column
        found: PairCounts = defaultdict(Counter)
        for line, model in enumerate(self.models):
            for at, column in columns.items():
                keys = column, self.truth, model
                shape = [len(key.levels) for key in keys]
                cells = np.ravel_multi_index([key.codes for key in keys], shape)
                cells, counts = np.unique(cells, return_counts=True)
                codes = np.unravel_index(cells, shape)
                for level, true, answer, count in zip(*codes, counts.tolist(), strict=True):
                    pair = self.truth.levels[true], model.levels[answer]
                    found[line, at, column.levels[level]][pair] += count
        return found


def sides_of_cutoff(question: Question) -> list[Any]:
    """The keys of the positive label and of all the others, which a cut-off does not tell apart."""
    key = key_reader(question.exact)
    positive = key(question.positive)
    priced = [key(label) for label in question.cost or () if key(label) != positive]
    return [positive, *priced, f"not {positive}"][:2]


def merged_pairs(parts: Sequence[PairCounts]) -> PairCounts:
    found: PairCounts = defaultdict(Counter)
    for part in parts:
        for place, pairs in part.items():
            found[place].update(pairs)
    if sum(map(len, found.values())) > _MOST_PAIRS:
        raise ValueError(
            f"The labels, answers, models and slices make over {_MOST_PAIRS:,} combinations, too "
            "many for F1 or balanced accuracy. Claim the error, or audit fewer at a time."
        )
    return found
