"""The kinds of claim that each method makes: by which theorem, on which metrics and sides.

A theorem is true only of evidence that was gathered its way. Counts from a compression, put into
the formula for a hold-out, give a bound that computes and is false.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from riskcert.certificate.claim import Claim
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import (
    ANSWERED,
    CUT_OFF_RATES,
    ERROR,
    MAE,
    METRICS,
    OVER_A_PERIOD,
    PAIRED,
    POSITIVE_RATE,
    WITHIN,
    Metric,
    Side,
)
from riskcert.certificate.theorems import THEOREMS
from riskcert.certificate.theorems.streams import AVERAGE, RECENT

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

# Evidence that holds another theorem's field was gathered for that theorem.
_ALL_FIELDS = {name for theorem in THEOREMS.values() for name in theorem.fields}

Metrics = Callable[[Metric], bool]


def _named(*names: str) -> Metrics:
    return lambda metric: metric.name in names


def _askable(metric: Metric) -> bool:
    return metric.loss is not None and not metric.needs_numbers


def _mean(metric: Metric) -> bool:
    return metric.loss is not None and not metric.per_class


def _mean_of_fractions(metric: Metric) -> bool:
    is_given = metric.is_error or metric.needs_costs
    return _mean(metric) and (is_given or metric.needs_scores or metric.needs_numbers)


def _mean_of_scores(metric: Metric) -> bool:
    return _mean(metric) and metric.needs_scores


def _at_a_limit(metric: Metric) -> bool:
    return _mean(metric) and metric.limit is not None


def _per_class(metric: Metric) -> bool:
    return _askable(metric) and metric.per_class


def _difference(metric: Metric) -> bool:
    return metric.base is not None


def _gap(metric: Metric) -> bool:
    return metric.gap_in is not None and not metric.is_ratio


def _ratio(metric: Metric) -> bool:
    return metric.gap_in is not None and metric.is_ratio


def _beside_cut_off(metric: Metric) -> bool:
    return _askable(metric) and metric.name not in CUT_OFF_RATES


def _after_search(metric: Metric) -> bool:
    return _askable(metric) or metric is ANSWERED


def _on_fixed_rows(metric: Metric) -> bool:
    return _askable(metric) and not metric.rows_depend_on_model and not metric.needs_scores


_PAIRED, _CUT_OFF_RATES = _named(PAIRED.name), _named(*CUT_OFF_RATES)


@dataclass(frozen=True)
class Use:
    """A kind of claim that a method makes.

    Attributes
    ----------
    metrics
        By default, the only ones that the theorem proves, or else the error.
    rule
        The share rule of a family; None for a single claim.
    side
        By default, the one that says how bad the metric can be.
    groups, cut_off
        Whether it is for runs with groups (None: with or without), and for runs with a cut-off.
    bound
        The bound that must have been asked for, if the user chooses among theorems.
    period
        Whether it is for runs that certify on a later period.
    """

    theorem: str
    metrics: Metrics | None = None
    rule: str | None = None
    side: Side | None = None
    groups: bool | None = False
    cut_off: bool = False
    bound: str | None = None
    period: bool = False

    def serves(self, metric: Metric) -> bool:
        if self.metrics is not None:
            return self.metrics(metric)
        return metric.name in (THEOREMS[self.theorem].metrics or [ERROR.name])

    def covers(self, claim: Claim | Family, certificate: "Certificate") -> bool:
        record, metric = certificate.record, METRICS[claim.metric]
        is_main = isinstance(claim, Claim) and not claim.slice
        at_level = metric.from_counts and not is_main
        is_both = at_level or (is_main and record.terms.bounds_both_sides(metric))
        return (
            claim.theorem == self.theorem
            and claim.evidence.keys() & _ALL_FIELDS == THEOREMS[self.theorem].fields.keys()
            and self.serves(metric)
            and self.rule == (claim.rule if isinstance(claim, Family) else None)
            and claim.side == (self.side or ("both" if is_both else metric.guarded_side))
            and self.groups in (None, bool(record.groups))
            and self.cut_off == (record.operating_point is not None)
            and self.period == (record.period is not None)
            and self.bound in (None, record.request.bound)
        )


_BINOMIAL, _MOMENTS, _SCORES = "clopper-pearson/1", "moment-betting/1", "binomial-or-betting/1"
_MARTINGALE, _MEANS_AFTER_CUT_OFF = "martingale-mixture/1", "moment-betting-after-threshold/1"
_GAFFKE, _GAFFKE_AFTER_CUT_OFF = "gaffke/1", "gaffke-after-threshold/1"
_AT_CUT_OFF = (
    Use("threshold-rank/1", groups=None, cut_off=True),
    Use(_BINOMIAL, _CUT_OFF_RATES, cut_off=True),
    Use(_GAFFKE_AFTER_CUT_OFF, _CUT_OFF_RATES, groups=True, cut_off=True),
    Use(_MEANS_AFTER_CUT_OFF, _CUT_OFF_RATES, groups=True, cut_off=True),
    Use(_BINOMIAL, _CUT_OFF_RATES, "nested/1", "both", groups=None, cut_off=True),
)
_SEARCHED = (
    Use("learn-then-test/1", groups=None),
    Use("binomial-after-search/1", _after_search),
    Use("gaffke-after-search/1", _after_search, groups=True),
)
_ON_SCORES = (
    Use("auc-bentkus/1", groups=None),
    Use("auc-two-step/1", groups=None),
    Use(_BINOMIAL, _mean_of_scores),
    Use(_GAFFKE, _mean_of_scores, groups=None),
    Use("calibration-gaffke/1", groups=None),
    Use(_BINOMIAL, _named(POSITIVE_RATE.name), "equal-bins/1", "both", groups=None),
)
_ON_CLASSES = (
    Use("f1-binomial/1"),
    Use("balanced-rates/1"),
    Use("two-miss-rates/1"),
    Use("balanced-gaffke/1", groups=True),
    Use("two-miss-rates-gaffke/1", groups=True),
)
HOLDOUT = (
    *_ON_CLASSES,
    Use(_GAFFKE, lambda metric: _mean(metric) and metric.needs_costs),
    Use("period-binomial/1", _named(*set(OVER_A_PERIOD) - {MAE.name}), period=True),
    Use("period-bentkus/1", _named(*OVER_A_PERIOD), groups=True, period=True),
    Use("period-bentkus/1", _named(MAE.name), period=True),
    *_ON_SCORES,
    *(replace(use, cut_off=True) for use in _ON_SCORES),
    Use(_BINOMIAL, _askable),
    Use(_GAFFKE, _askable, groups=True),
    Use(_MOMENTS, _askable, groups=True),
    Use("coverage-rank/1"),
    Use("coverage-gaffke/1", groups=True),
    Use(_BINOMIAL, _at_a_limit),
    Use(_GAFFKE, _at_a_limit, groups=None),
    *_AT_CUT_OFF,
    *_SEARCHED,
    Use(_GAFFKE_AFTER_CUT_OFF, _beside_cut_off, groups=True, cut_off=True),
    Use(_MEANS_AFTER_CUT_OFF, _beside_cut_off, groups=True, cut_off=True),
    # With groups, 0.1.0 scored one row of each.
    Use("binomial-after-threshold/1", _beside_cut_off, groups=None, cut_off=True),
    Use(_BINOMIAL, _CUT_OFF_RATES, groups=True, cut_off=True),
)
AUDIT = (
    Use(_BINOMIAL, _mean),
    Use(_SCORES, _mean_of_fractions),
    Use(_GAFFKE, _mean, groups=None),
    Use(_MOMENTS, _mean, groups=True),
    Use("judged-gaffke/1", groups=None),
    *_ON_CLASSES,
    *_ON_SCORES,
    # Slices and classes.
    Use(_BINOMIAL, _mean, "equal-cells/1", "both"),
    Use(_SCORES, _mean_of_fractions, "equal-cells/1", "both"),
    Use(_MOMENTS, _mean, "cell-size/1", "both", groups=True),
    Use("auc-bentkus/1", None, "equal-cells/1", "both", groups=None),
    Use("calibration-bentkus/1", None, "equal-cells/1", "both", groups=None),
    Use(_BINOMIAL, _per_class, "equal-cells/1"),
    Use(_MOMENTS, _per_class, "cell-size/1", groups=True),
    # One level against another.
    Use("gap/1", _gap, side="both", groups=None),
    Use("balanced-gap/1", _gap, side="both"),
    Use("ratio/1", _ratio, side="both", groups=None),
    # One model against another.
    Use(_BINOMIAL, _PAIRED, "ordered-pairs/1"),
    Use(_MOMENTS, _PAIRED, "ordered-pairs/1", groups=None),
    Use(_GAFFKE, _difference, side="both", groups=None),
    Use(_MOMENTS, _difference, side="both", groups=None),
    Use(_MOMENTS, _difference, "equal-cells/1", "both"),
    Use(_MOMENTS, _difference, "cell-size/1", "both", groups=True),
)
BEST_MEMBER = (
    Use("occam/1", bound="occam"),
    Use("vc-hypergeometric/1", bound="vc"),
    Use("stump-hypergeometric/1", bound="vc"),
    Use("vc-classical/1", bound="vc_classical"),
    Use("rademacher-monte-carlo/1", bound="rademacher"),
    Use("rademacher-one-step/1", bound="one_step"),
    Use("rademacher-classical/1", bound="classical"),
    Use("rademacher-localised/1", bound="localised"),
    Use("occam-kl/1", bound="occam"),
    Use("rademacher-monte-carlo-loss/1", bound="rademacher"),
    Use("rademacher-one-step-loss/1", bound="one_step"),
    Use("rademacher-classical-loss/1", bound="classical"),
    Use("rademacher-localised-loss/1", bound="localised"),
)
MONITOR = (
    Use(_MARTINGALE, _named(*AVERAGE, *RECENT), side="both"),
    Use(_MARTINGALE, _named(*RECENT), side="lower"),
    Use(_MARTINGALE, _named(*RECENT[1:]), side="upper"),
)
PICKED = (Use("preferent/1", _on_fixed_rows), Use("preferent/1", _named(WITHIN.name)))
SCHEME = (Use("preferent/1"), Use("compression-binomial/1"), Use("compression-kl/1"))
DECISION = (Use("scenario-picks/1", bound="any_solver"), Use("scenario-support/1", bound="exact"))
THRESHOLD = (*_AT_CUT_OFF, *_SEARCHED)
PROGRESSIVE = (Use(_MARTINGALE, _named(ERROR.name), groups=None),)
