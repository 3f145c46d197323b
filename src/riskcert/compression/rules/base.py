"""What the two rule learners share: fitting by the bound, predicting, replaying and storing."""

from abc import ABCMeta, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.records import (
    ModelRecord,
    RowRoles,
    SampleRecord,
    TrainingRecord,
    TrivialGuess,
)
from riskcert.certificate.requests import TrainingRequest
from riskcert.certificate.shares import WHOLE, delta_per_attempt
from riskcert.certificate.theorems.base import Theorem
from riskcert.compression.rules import rowsets, storage
from riskcert.compression.rules.evidence import Sample
from riskcert.compression.rules.finder import Finder
from riskcert.compression.rules.labels import Labels
from riskcert.compression.rules.layout import index_table
from riskcert.compression.rules.model import DecisionList
from riskcert.compression.rules.pilot import plan_routes
from riskcert.compression.rules.rowsets import RowSet
from riskcert.compression.rules.screening import check_some_usable, column_notes, find_ids
from riskcert.compression.rules.table import Table
from riskcert.compression.rules.table_check import check_rule_table, check_same_meaning
from riskcert.tabular.accepting import accepted_names, recorded_names, with_roles
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.checks import Screening
from riskcert.tabular.columns.categories import declared_categories, with_categories

Proposals = Iterator[tuple[DecisionList, Sample]]

MOST_RULES = 1_000
# Only a model that errs less than this can rest on a column that restates the label.
_LEAKY_ERROR = 0.01
_CELLS_PER_THREAD = 500_000  # on less, handing work to a thread takes longer than the work


class Candidate(NamedTuple):
    """A model with the route that certifies it, and what that route counts."""

    model: DecisionList
    sample: Sample
    evidence: dict[str, Any]
    kept: RowSet


class RuleLearner(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    """A learner that proposes decision lists, of which the one with the lowest bound is kept."""

    _method: ClassVar[str]
    _theorem: ClassVar[Theorem]
    max_rules: int
    delta: float
    classes: Any
    pilot_rows: Any
    random_state: Any
    n_jobs: int | None
    accept: Sequence[str]
    attempts: int

    @abstractmethod
    def _propose(self, samples: list[Sample], finder: Finder) -> Proposals:
        """Yield models, each with the route to certify it by. The first wins a tie."""

    @abstractmethod
    def _shape(self, sample: Sample, model: DecisionList) -> dict[str, Any]:
        """The evidence from which the theorem computes the model's cost."""

    @abstractmethod
    def _description(self) -> str: ...

    @abstractmethod
    def _lines(self) -> list[str]:
        """The model as a person reads it."""

    def fit(self, X: Any, y: Any, unused: Any = None) -> Self:
        """Learn the rules and certify them on the same rows, which must be independent draws.

        ``unused`` is a frame of columns that are no features, but may show that rows are related.
        """
        self._check_options()
        table, accept = _training_table(X), accepted_names(self.accept)
        check_aligned({"X": X, "y": y, "unused": unused})
        labels = self._read_labels(y, table.n)
        check = partial(check_rule_table, X, table, labels.classes[labels.codes], unused, accept)
        screening = check(used=())
        seed = self.random_state
        seed = int(seed if _is_whole(seed) else check_random_state(seed).randint(2**31 - 1))
        samples = [Sample(table, labels, one) for one in plan_routes(table, self.pilot_rows, seed)]
        ids = find_ids(table, accept)
        check_some_usable(table, ids)
        jobs = min(effective_n_jobs(self.n_jobs), 1 + table.n * table.p // _CELLS_PER_THREAD)
        with ThreadPoolExecutor(jobs) as threads:
            mapper = threads.map if jobs > 1 else map
            finder = Finder(table, index_table(table, ids, jobs, mapper), ids, mapper)
            best = self._lowest(self._propose(samples, finder))
        counts = np.array([labels.counts(leaf) for leaf in _leaf_rows(table, best.model)])
        wrong = table.n - counts.max(axis=1).sum()
        if table.names is None and wrong <= _LEAKY_ERROR * table.n:
            screening = check(used={condition.column for condition in best.model.conditions()})
        self._restore(
            storage.Fitted(
                model=best.model,
                classes=labels.classes,
                counts=counts,
                columns=table.p,
                names=table.names,
                ids=[table.name(column) for column in ids],
                seed=seed,
            )
        )
        claim = Claim.prove("error", self._theorem.name, best.evidence, delta=self._own_delta)
        request = TrainingRequest(seed=seed, **recorded_names(y, None, accept))
        self.certificate_ = Certificate.issue(
            self._method, self._own_delta, [claim], record=self._record(best, request, screening)
        ).as_one_of(self.attempts, float(self.delta))
        screening.warn()
        return self

    def check_table(self, X: Any, y: Any, unused: Any = None) -> Screening:
        """Look for what would make a certificate on this table false, as ``fit`` does."""
        return check_rule_table(X, Table(X), y, unused, accepted_names(self.accept), ())

    def predict(self, X: Any) -> np.ndarray:
        """Label each row. Named columns are matched by name, and others by position."""
        leaves = self._deciding_rules(X)
        return self.classes_[self.model_.labels][leaves]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Smoothed class shares among the training rows of the deciding rule. Not certified."""
        leaves = self._deciding_rules(X)
        weights = self.counts_ + 1.0
        for leaf, label in zip(weights, self.model_.labels, strict=True):
            # The certified label must come first, even where a penalty set it against the counts.
            leaf[label] = max(leaf[label], np.delete(leaf, label).max(initial=0) + 0.5)
        return (weights / weights.sum(axis=1, keepdims=True))[leaves]

    def replay(self, X: Any, y: Any, certificate: Certificate) -> list[Claim]:
        """Rebuild the conditions from the certificate's rows of this table, and count again.

        Raises CertificateError if those rows do not give this model.
        """
        table = self._matched(X)
        table.cells = with_categories(table.cells, certificate.record.categories)
        model, rows = certificate.record.model, certificate.record.rows
        if model is None or rows.kept is None:
            raise CertificateError("The certificate does not record a rule model.")
        grid, printed = model.grid, list(model.rules)
        among = sum(1 << row for row in set(rows.kept) if row < table.n)
        labels = self._read_labels(y, table.n)
        routes = [
            one for one in plan_routes(table, self.pilot_rows, self.seed_) if one.grid == grid
        ]
        if printed != self._lines() or labels.classes.tolist() != self.classes_.tolist():
            raise CertificateError("The model's rules or classes are not those certified.")
        if not routes:
            raise CertificateError("The table's pilot rows do not give the certified conditions.")
        again = self._assess(self.model_, Sample(table, labels, routes[0]), among)
        if _recorded_rows(again) != rows:
            raise CertificateError("The table does not give the kept and pilot rows on record.")
        share = certificate.singles[0].share if certificate.singles else WHOLE
        name, delta = self._theorem.name, certificate.delta
        return [Claim.prove("error", name, again.evidence, delta=delta, share=share)]

    def to_json(self) -> str:
        """The fitted model and its certificate, as plain JSON."""
        check_is_fitted(self)
        return storage.dumps(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote, and refuse anything else. No code is run."""
        options, fitted, certificate = storage.loads(text, cls.__name__, cls._get_param_names())
        learner = cls(**options)
        learner._check_options()
        learner._restore(fitted)
        certificate.verify()
        described = certificate.record.model
        if described is None or list(described.rules) != learner._lines():
            raise CertificateError("The stored rules are not those that the certificate is for.")
        learner.certificate_ = certificate
        return learner

    def __str__(self) -> str:
        return "\n".join(self._lines()) if hasattr(self, "model_") else repr(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    @property
    def _own_delta(self) -> float:
        return delta_per_attempt(self.delta, self.attempts)

    def _check_options(self) -> None:
        delta_per_attempt(self.delta, self.attempts)
        accepted_names(self.accept)
        check_whole("max_rules", self.max_rules, 0, MOST_RULES)
        if self.pilot_rows != "auto":
            check_whole('pilot_rows, if not "auto",', self.pilot_rows, 0, 10**9)
        if not isinstance(self.random_state, np.random.RandomState | None):
            check_whole("random_state", self.random_state, 0, 2**32 - 1)
        if self.n_jobs is not None and not (_is_whole(self.n_jobs) and self.n_jobs):
            raise ValueError(f"n_jobs must be None, a count or -1 for all, got {self.n_jobs!r}.")

    def _read_labels(self, y: Any, n: int) -> Labels:
        return Labels(y, n, self.classes, with_roles(accepted_names(self.accept), y=y))

    def _assess(self, model: DecisionList, sample: Sample, among: RowSet) -> Candidate:
        counts, kept = sample.counts(model, among)
        return Candidate(model, sample, self._shape(sample, model) | counts, kept)

    def _lowest(self, proposals: Proposals) -> Candidate:
        delta = self._own_delta

        def rank(candidate: Candidate) -> float:
            return self._theorem.upper(**candidate.evidence, delta=delta)

        return min((self._assess(model, one, one.rows) for model, one in proposals), key=rank)

    def _restore(self, fitted: storage.Fitted) -> None:
        self.model_, self.classes_, self.counts_ = fitted.model, fitted.classes, fitted.counts
        self.n_features_in_, self.ids_, self.seed_ = fitted.columns, fitted.ids, fitted.seed
        self.__dict__.pop("feature_names_in_", None)
        if fitted.names is not None:
            self.feature_names_in_ = np.array(fitted.names, dtype=object)

    def _label(self, place: int) -> Any:
        return self.classes_.tolist()[place]

    def _deciding_rules(self, X: Any) -> np.ndarray:
        table = self._matched(X)
        check_same_meaning(table, self.model_)
        leaves = np.zeros(table.n, np.intp)
        for leaf, rows in enumerate(_leaf_rows(table, self.model_)):
            leaves[rowsets.to_positions(rows, table.n)] = leaf
        return leaves

    def _matched(self, X: Any) -> Table:
        check_is_fitted(self)
        table = Table(X)
        if hasattr(self, "feature_names_in_"):
            table.match(self.feature_names_in_.tolist(), optional=self.ids_)
        else:
            table.names = None
        if table.p != self.n_features_in_:
            raise ValueError(
                f"X has {table.p} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table

    def _record(
        self, best: Candidate, request: TrainingRequest, screening: Screening
    ) -> TrainingRecord:
        table, labels, route = best.sample.table, best.sample.labels, best.sample.route
        commonest = labels.commonest(table.all_rows)
        errors = table.n - labels.rows[commonest].bit_count()
        return TrainingRecord(
            request=request,
            sample=SampleRecord(
                rows=table.n, categories=declared_categories(table.cells), groups=None
            ),
            rows=_recorded_rows(best),
            model=ModelRecord(
                description=self._description(), rules=self._lines(), grid=route.grid
            ),
            trivial=TrivialGuess(label=str(self._label(commonest)), errors=errors, n=table.n),
            notes=column_notes(table, self.ids_),
            **screening.provenance(),
        )


def check_whole(name: str, value: Any, least: int, most: int) -> None:
    if not _is_whole(value) or not least <= value <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, got {value!r}.")


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _recorded_rows(candidate: Candidate) -> RowRoles:
    n, pilot = candidate.sample.table.n, candidate.sample.route.pilot
    kept, training = (rowsets.to_positions(rows, n).tolist() for rows in (candidate.kept, pilot))
    return RowRoles(kept=kept, training=training)


def _training_table(X: Any) -> Table:
    table = Table(X)
    if not table.n or not table.p:
        empty = "feature(s)" if table.n else "sample(s)"
        raise ValueError(
            f"Found 0 {empty} (shape=({table.n}, {table.p})) while a minimum of 1 is required."
        )
    return table


def _leaf_rows(table: Table, model: DecisionList) -> Iterator[RowSet]:
    """The rows that each rule decides, and last those left to the default."""
    left = table.all_rows
    for rule in model.rules:
        yield (decided := left & table.cover(rule.conditions))
        left ^= decided
    yield left
