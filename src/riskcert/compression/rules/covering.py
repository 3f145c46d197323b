"""The Set Covering Machine: one conjunction or one disjunction of conditions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import islice, product
from numbers import Real
from typing import Any, Literal

import numpy as np
from sklearn.utils import Tags

from riskcert._util.progress import track
from riskcert.certificate import FormatError
from riskcert.certificate.theorems.rules import SET_COVERING
from riskcert.compression.rules.base import Proposals, RuleLearner
from riskcert.compression.rules.evidence import Sample
from riskcert.compression.rules.finder import Finder
from riskcert.compression.rules.labels import Labels
from riskcert.compression.rules.model import (
    ABOVE,
    AT_MOST,
    NO_NUMBER,
    Condition,
    DecisionList,
    Rule,
    printable,
)
from riskcert.compression.rules.storage import Fitted
from riskcert.tabular.frames import listing

# The label given when all conditions hold. A disjunction for the second class is a conjunction
# of the negations for the first.
_LABELS_OF_KIND = {"conjunction": (1,), "disjunction": (0,), "auto": (1, 0)}
_LOPSIDED_ODDS = 1.5


@dataclass(eq=False, repr=False)
class SetCoveringMachine(RuleLearner):
    """Predict ``classes_[1]`` when all, or any, of a few conditions hold.

    The conditions are chosen greedily (Marchand and Shawe-Taylor, 2002). With probability
    ``1 - delta`` the true error is at most ``certificate_.upper``, provided that the rows are
    independent draws and the columns were not derived from them.

    Parameters
    ----------
    kind : {"auto", "conjunction", "disjunction"}
        ``"auto"`` tries both and keeps the lower bound.
    max_rules : int
        The most conditions.
    penalty : float or sequence of float
        How many rows a condition must put right for each that it puts wrong. Of several values,
        the one with the lowest bound is kept.
    stop : {"bound", "greedy"}
        Keep the prefix with the lowest bound, or every useful condition. With uneven classes,
        ``"bound"`` also tries the penalty times their ratio.
    delta : float
        The probability that the certificate is false.
    classes : sequence, optional
        The two labels, if they are known beforehand. It spares the bound up to two errors.
    pilot_rows : int or "auto"
        Rows set aside to list levels and cut points, which makes such conditions cheaper.
        ``"auto"`` tries with and without, and pays for the choice.
    random_state : int
        Picks the pilot rows. Fix it before seeing a bound.
    n_jobs : int, optional
        Threads for the search. The model does not depend on it.
    accept : sequence of str
        Columns to go on with, although ``fit`` stops at them. The certificate records your word.
    attempts : int
        How many runs you will make in all, if you mean to keep the best.

    Attributes
    ----------
    rules_ : list of Condition
        The conditions, in the order found.
    kind_ : str
        ``"conjunction"`` or ``"disjunction"``.
    certificate_ : Certificate
    """

    _method = "scm"
    _theorem = SET_COVERING

    kind: Literal["auto", "conjunction", "disjunction"] = "auto"
    max_rules: int = 10
    penalty: float | Sequence[float] = 1.0
    stop: Literal["bound", "greedy"] = "bound"
    delta: float = 0.05
    _: KW_ONLY
    classes: Sequence[Any] | None = None
    pilot_rows: int | Literal["auto"] = 0
    random_state: int | None = 0
    n_jobs: int | None = None
    accept: Sequence[str] = ()
    attempts: int = 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _check_options(self) -> None:
        super()._check_options()
        for name, choices in (("kind", tuple(_LABELS_OF_KIND)), ("stop", ("bound", "greedy"))):
            if not isinstance(value := getattr(self, name), str) or value not in choices:
                raise ValueError(f"{name} must be one of {listing(choices)}, got {value!r}.")
        penalties = self._penalties()
        if not penalties or not all(
            isinstance(p, Real) and 0 < float(p) < math.inf for p in penalties
        ):
            raise ValueError(
                f"penalty must be a positive number or a list of them, got {self.penalty!r}."
            )

    def _penalties(self) -> list[Any]:
        return np.ravel(self.penalty).tolist()

    def _read_labels(self, y: Any, n: int) -> Labels:
        labels = super()._read_labels(y, n)
        if len(labels.classes) > 2:
            raise ValueError(
                f"Only binary classification is supported. The classes are "
                f"{listing(labels.classes)}; use RuleListClassifier (--model rules)."
            )
        return labels

    def _propose(self, samples: list[Sample], finder: Finder) -> Proposals:
        for sample in samples:
            paths = list(self._paths(sample, finder))
            if self.stop == "bound" or not paths:
                yield DecisionList((), sample.labels.commonest(sample.rows)), sample
            for conditions, label in paths:
                shortest = 1 if self.stop == "bound" else len(conditions)
                for size in range(shortest, len(conditions) + 1):
                    rule = _plainest(sample, Rule(conditions[:size], label))
                    yield DecisionList((rule,), 1 - label), sample

    def _paths(self, sample: Sample, finder: Finder) -> Iterator[Rule]:
        """The greedy conjunction for each kind and penalty, and again among listed conditions."""
        if len(sample.labels.classes) < 2:
            return
        finders = [finder.for_route(sample.route, cheap=False)]
        if sample.route.listed:
            finders.append(finder.for_route(sample.route, cheap=True))
        for label in _LABELS_OF_KIND[self.kind]:
            good = sample.rows & sample.labels.rows[label]
            bad = sample.rows ^ good
            odds = bad.bit_count() / max(1, good.bit_count())
            # For a rare label, the best first condition at face value removes nearly every row.
            scales = (1, odds) if self.stop == "bound" and odds > _LOPSIDED_ODDS else (1,)
            for scale, penalty, one in product(scales, self._penalties(), finders):
                grown = one.grow(bad, good, penalty * scale)
                steps = track(islice(grown, self.max_rules), "Adding conditions", self.max_rules)
                if conditions := tuple(steps):
                    yield Rule(conditions, label)

    def _shape(self, sample: Sample, model: DecisionList) -> dict[str, Any]:
        return {**sample.condition_counts(model), "conditions": len(list(model.conditions()))}

    def _restore(self, fitted: Fitted) -> None:
        labels = fitted.model.labels
        if len(fitted.classes) > 2 or labels not in ([0], [1], [0, 1], [1, 0]):
            raise FormatError("A Set Covering Machine has one rule at most, and two classes.")
        super()._restore(fitted)
        is_any = labels == [0, 1] or (len(labels) == 1 and self.kind == "disjunction")
        self.kind_ = "disjunction" if is_any else "conjunction"
        self.rules_: list[Condition] = [~c if is_any else c for c in fitted.model.conditions()]

    def _description(self) -> str:
        count = len(self.rules_)
        return f"a {self.kind_} of {count} condition{'s' * (count != 1)} (Set Covering Machine)"

    def _lines(self) -> list[str]:
        if not self.rules_:
            return [f"always {printable(self._label(self.model_.default))}"]
        joint = "and" if self.kind_ == "conjunction" else "or"
        first, *others = self.rules_
        return [
            f"if {first}",
            *(f"{joint} {condition}" for condition in others),
            f"then {printable(self._label(1))}",
            f"else {printable(self._label(0))}",
        ]


def _plainest(sample: Sample, rule: Rule) -> Rule:
    """Write all cuts as ``x > v`` if fewer of them then print as negations, at the same bound."""
    cuts = [one for one in rule.conditions if one.test in (AT_MOST, ABOVE)]
    negations = sum(cut.negated == (rule.label == 1) for cut in cuts)
    if 2 * negations <= len(cuts):
        return rule
    for cut in cuts:
        gaps = sample.table.rows(sample.table.condition(cut.column, NO_NUMBER))
        if gaps or cut.test == ABOVE or not sample.takes_row(cut):
            return rule
    turned = (~one._replace(test=ABOVE) if one in cuts else one for one in rule.conditions)
    return Rule(tuple(turned), rule.label)
