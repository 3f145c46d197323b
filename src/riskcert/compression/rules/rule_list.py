"""An ordered list of short rules, for any number of classes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from riskcert._util.progress import track
from riskcert.certificate.theorems.rules import RULE_LIST
from riskcert.compression.rules.base import Proposals, RuleLearner, check_whole
from riskcert.compression.rules.evidence import Sample
from riskcert.compression.rules.finder import Finder
from riskcert.compression.rules.list_search import QUICK, THOROUGH, ListSearch
from riskcert.compression.rules.model import DecisionList, Rule, printable
from riskcert.compression.rules.storage import Fitted

# The largest tables that get the thorough search, over every cut and over packed conditions.
_THOROUGH_CELLS = 1_000_000
_THOROUGH_PACKED_CELLS = 4_000_000


@dataclass(eq=False, repr=False)
class RuleListClassifier(RuleLearner):
    """Give the label of the first rule that holds, or else a default.

    The search minimises the certificate, so a rule or a condition stays only if it pays for
    itself. With probability ``1 - delta`` the true error is at most ``certificate_.upper``,
    provided that the rows are independent draws and the columns were not derived from them.

    Parameters
    ----------
    max_rules : int
        The most rules, the default aside.
    delta : float
        The probability that the certificate is false.
    max_conditions : int
        The most conditions in one rule.
    classes : sequence, optional
        The labels, if they are known beforehand. It makes the bound a little lower.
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
    rules_ : list of Rule
        The rules in order, each with its ``conditions`` and ``label``.
    default_
        The label of a row that meets no rule.
    counts_ : ndarray
        The training rows of each class that each rule decides; the last line is the default's.
    certificate_ : Certificate
    """

    _method = "rules"
    _theorem = RULE_LIST

    max_rules: int = 20
    delta: float = 0.05
    _: KW_ONLY
    max_conditions: int = 8
    classes: Sequence[Any] | None = None
    pilot_rows: int | Literal["auto"] = "auto"
    random_state: int | None = 0
    n_jobs: int | None = None
    accept: Sequence[str] = ()
    attempts: int = 1

    def _check_options(self) -> None:
        super()._check_options()
        check_whole("max_conditions", self.max_conditions, 1, 100)

    def _propose(self, samples: list[Sample], finder: Finder) -> Proposals:
        for sample in track(samples, "Searching for rules", len(samples)):
            yield DecisionList((), sample.labels.commonest(sample.rows)), sample
            # A list takes shape among the conditions that cost no row, if any are listed.
            has_list = bool(sample.route.listed)
            yield (model := self._search(sample, finder, cheap=has_list).run()), sample
            if has_list:
                search = self._search(sample, finder, cheap=False)
                yield search.extend(search.polish(model)), sample

    def _search(self, sample: Sample, finder: Finder, *, cheap: bool) -> ListSearch:
        most_cells = _THOROUGH_PACKED_CELLS if cheap else _THOROUGH_CELLS
        effort = THOROUGH if sample.table.n * sample.table.p <= most_cells else QUICK
        finder = finder.for_route(sample.route, cheap=cheap)
        return ListSearch(sample, finder, effort, self.max_rules, self.max_conditions, self.delta)

    def _shape(self, sample: Sample, model: DecisionList) -> dict[str, Any]:
        return sample.list_shape(model)

    def _restore(self, fitted: Fitted) -> None:
        super()._restore(fitted)
        self.rules_ = [
            Rule(rule.conditions, self._label(rule.label)) for rule in fitted.model.rules
        ]
        self.default_ = self._label(fitted.model.default)

    def _description(self) -> str:
        count = len(self.rules_)
        return f"a list of {count} rule{'s' * (count != 1)} and a default"

    def _lines(self) -> list[str]:
        lines = [f"{'else ' if place else ''}{rule}" for place, rule in enumerate(self.rules_)]
        return [*lines, f"{'else' if lines else 'always'} {printable(self.default_)}"]
