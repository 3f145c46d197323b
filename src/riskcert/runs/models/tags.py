"""The parts that a model file may hold, each as plain state under a versioned tag.

A file names tags and never classes, so a class may move. A tag's fields and their meaning are for
good: a part that changes gets a new version, and ``build`` must go on taking the old one.
"""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """Today's class, imported only if a file holds one, and the attributes that are stored.

    An estimator has the ``optional`` ones if it is stored fitted, as inside a user's pipeline.
    Any other ``optional`` field is None where a file lacks it.
    """

    path: str
    required: str
    optional: str = ""

    @property
    def fields(self) -> list[str]:
        return f"{self.required} {self.optional}".split()


_FITTED = "predictor_ classes_ n_features_in_ _names _named _framed"
_FITTED_REGRESSOR = "predictor_ n_features_in_ _names _named _framed"
_BLEND_MODEL = "classes_ order_ columns_ features_ blend_"
_REGRESSION = "riskcert.training.regression"
_BLOCKS = "riskcert.training.learner.blocks"
_CLASSES = "riskcert.classes.hypotheses"
_KERNEL = "name metric sharpness ridge centres coefficients"
_LINEAR = "setting slopes offsets"

TAGS = {
    "classifier/1": Kind(
        "riskcert.training.classifier.CertifiedClassifier",
        "estimator method delta claims positive sensitivity specificity random_state n_jobs "
        "accept attempts",
        optional="max_error precision coverage cost prevalence two_sided encoder _encoder "
        f"{_FITTED} certificate_",
    ),
    "fitted-classifier/1": Kind("riskcert.training.fitted.FittedClassifier", _FITTED, "_encoder"),
    "columns/1": Kind(
        "riskcert.tabular.columns.column_types.ColumnTypes",
        "names levels dates suffixes infinities ids constants stray accepted_dates hidden_dates "
        "unsettled_dates derived signs distinct_texts by_first_rules",
        optional="blocks",
    ),
    # What the methods make of a learner's models.
    "thresholded/1": Kind(
        "riskcert.training.methods.thresholded.Thresholded", "model positive spare threshold"
    ),
    "abstaining/1": Kind("riskcert.training.methods.abstaining.Abstaining", "model threshold"),
    "label-sets/1": Kind("riskcert.training.methods.abstaining.LabelSets", "model labels cuts"),
    "decided/1": Kind("riskcert.training.methods.decided.Decided", "model losses aim"),
    "anchored/1": Kind("riskcert.training.methods.anchored.Anchored", "model pretrained weight"),
    "refitted/1": Kind("riskcert.training.methods.refit.Refitted", "model surrogate"),
    "randomised/1": Kind(
        "riskcert.training.methods.progressive.Randomised", "models sizes classes_"
    ),
    # What the shipped compression schemes rebuild.
    "constant/1": Kind("riskcert.compression.scheme.Constant", "label"),
    "box/1": Kind("riskcert.compression.schemes.boxes.Box", "lower upper labels"),
    "nearest-neighbour/1": Kind(
        "riskcert.compression.schemes.neighbours.NearestNeighbour", "points labels"
    ),
    "support-machine/1": Kind(
        "riskcert.compression.schemes.support_vectors.SupportMachine", "machine"
    ),
    "ordered-soa/1": Kind(
        "riskcert.compression.from_online.OrderedPredictor", "hypotheses examples labels"
    ),
    "finite-sets/1": Kind(f"{_CLASSES}.finite_sets.FiniteSets", "size"),
    "affine-subspaces/1": Kind(f"{_CLASSES}.affine.AffineSubspaces", "features dimension"),
    "finite-class/1": Kind(f"{_CLASSES}.finite.FiniteClass", "table points hypotheses index"),
    "point-index/1": Kind(f"{_CLASSES}.points.PointIndex", "names by"),
    "bit-table/1": Kind(f"{_CLASSES}.storage.BitTable", "shape _packed"),
    "sparse-table/1": Kind(f"{_CLASSES}.storage.SparseTable", "shape _starts _points"),
    # Models of a number.
    "regressor/1": Kind(
        "riskcert.training.regressor.CertifiedRegressor",
        "estimator method coverage tolerance cap delta claims random_state n_jobs accept attempts",
        optional=f"encoder _encoder {_FITTED_REGRESSOR} certificate_",
    ),
    "fitted-regressor/1": Kind(
        "riskcert.training.fitted.FittedRegressor", _FITTED_REGRESSOR, "_encoder"
    ),
    "intervals/1": Kind(f"{_REGRESSION}.intervals.Intervals", "model whole floor cut"),
    "tolerant/1": Kind(f"{_REGRESSION}.intervals.Tolerant", "model tolerance first picks"),
    "number-model/1": Kind(
        f"{_REGRESSION}.learner.model.NumberModel", "columns_ features_ model spread", "blocks_"
    ),
    "spread/1": Kind(f"{_REGRESSION}.learner.spread.Spread", "grove unit power sidedness tilt"),
    "number-blend/1": Kind(
        f"{_REGRESSION}.learner.blend.NumberBlend", "members scales weights offset"
    ),
    "target-scale/1": Kind(
        f"{_REGRESSION}.learner.task.TargetScale", "low high centre bend mean spread"
    ),
    "robust-linear/1": Kind(
        f"{_REGRESSION}.learner.linear.RobustLinear", "bent stretch shift slopes offset"
    ),
    "process/1": Kind(f"{_REGRESSION}.learner.process.Process", _KERNEL),
    "number-forest/1": Kind(f"{_REGRESSION}.learner.trees.NumberForest", "grove"),
    "robust-boosting/1": Kind(f"{_REGRESSION}.learner.trees.RobustBoosting", "rounds grove"),
    "exact-boosting/1": Kind(f"{_REGRESSION}.learner.trees.ExactBoosting", "rounds rate groves"),
    "own-regressor/1": Kind(
        "riskcert.training.wrapping.own_regressor.OwnRegressor",
        "estimator random_state framed accept columns_ failure_ view_ estimator_",
    ),
    # A user's estimator.
    "own-estimator/1": Kind(
        "riskcert.training.wrapping.own_estimator.OwnEstimator",
        "estimator random_state framed accept columns_ classes_ failure_ view_ estimator_",
    ),
    "typed-view/1": Kind(
        "riskcert.training.wrapping.views.TypedView",
        "names shape fills ids blanks levels kinds orders zones derived types",
    ),
    "numeric-view/1": Kind(
        "riskcert.training.wrapping.views.NumericView", "types medians gappy indicators"
    ),
    "sparse-view/1": Kind("riskcert.training.wrapping.views.SparseView", "width"),
    # Free text, vectors and sparse rows.
    "blocks/1": Kind("riskcert.tabular.columns.blocks.Blocks", "texts vectors sparse"),
    "block-scores/1": Kind(
        f"{_BLOCKS}.scores.BlockScores", "readers lines places ridges factors weights offsets"
    ),
    "block-member/1": Kind(f"{_BLOCKS}.member.BlockMember", "name classes"),
    "line/1": Kind(f"{_BLOCKS}.lines.Line", "slopes offsets scales"),
    "ngrams/1": Kind(f"{_BLOCKS}.ngrams.NGrams", "column words pieces"),
    "vectors/1": Kind(f"{_BLOCKS}.readers.Vectors", "column width encoder centre scale"),
    "sparse-rows/1": Kind(f"{_BLOCKS}.readers.SparseRows", "column kept scale"),
    "encoder/1": Kind(
        "riskcert.training.encoder.frozen.Encoder", "name files revision folder width"
    ),
    # The default learner.
    "default-learner/1": Kind(
        "riskcert.training.learner.estimator.DefaultLearner",
        "family random_state n_jobs accept",
        optional=f"encoder blocks_ {_BLEND_MODEL}",
    ),
    "blend-model/1": Kind("riskcert.training.learner.model.BlendModel", _BLEND_MODEL, "blocks_"),
    "features/1": Kind(
        "riskcert.training.learner.features.Features",
        "sizes numeric scaling level_columns levels marked rated rated_classes filling rates",
    ),
    "scaling/1": Kind("riskcert.training.learner.scaling.Scaling", "centre scale mean spread"),
    "filling/1": Kind("riskcert.training.learner.filling.Filling", "mean precision examples seen"),
    "blend/1": Kind("riskcert.training.learner.blend.Blend", "members factors weights offsets"),
    "logistic/1": Kind("riskcert.training.learner.linear.Logistic", _LINEAR),
    "discriminant/1": Kind("riskcert.training.learner.linear.Discriminant", _LINEAR),
    "kernel/1": Kind("riskcert.training.learner.kernels.Kernel", _KERNEL),
    "metric-kernel/1": Kind("riskcert.training.learner.kernels.MetricKernel", f"{_KERNEL} rotate"),
    "network/1": Kind("riskcert.training.learner.network.Network", "hidden weights offsets"),
    "neighbours/1": Kind(
        "riskcert.training.learner.neighbours.Neighbours", "points labels classes"
    ),
    "screened/1": Kind("riskcert.training.learner.screening.Screened", "name member chosen"),
    "grove/1": Kind("riskcert.training.learner.trees.Grove", "feature cut child leaves ends"),
    "forest/1": Kind("riskcert.training.learner.trees.Forest", "most_trees grove"),
    "boosting/1": Kind(
        "riskcert.training.learner.trees.Boosting", "name rotate axes depth rounds grove"
    ),
    "histogram-boosting/1": Kind(
        "riskcert.training.learner.histogram.HistogramBoosting", "classes rounds rate boosters"
    ),
}
_BY_PATH = {kind.path: tag for tag, kind in TAGS.items()}


def tag_of(part: Any) -> str | None:
    return _BY_PATH.get(f"{type(part).__module__}.{type(part).__qualname__}")


def fields_of(tag: str, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the attributes that are stored under this tag."""
    return {name: attributes[name] for name in TAGS[tag].fields if name in attributes}


def build(tag: str, state: Mapping[str, Any]) -> Any:
    """Make a part from its state, which must have just the tag's fields."""
    if (kind := TAGS.get(tag)) is None:
        raise ValueError(f"it holds the unknown part {tag!r}")
    if odd := (set(kind.required.split()) - set(state)) | (set(state) - set(kind.fields)):
        raise ValueError(f"its part {tag} lacks, or should not have, the field {min(odd)!r}")
    part = object.__new__(resolve_name(kind.path))
    vars(part).update(state)
    return part
