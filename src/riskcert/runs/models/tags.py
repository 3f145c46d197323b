"""The parts that a model file may hold, each as plain state under a versioned tag.

A file names tags and never classes, so a class may move. A tag's fields and their meaning are for
good: a part that changes gets a new version, and ``build`` must go on taking the old one.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from riskcert.runs.models.damage import DamageError


class Kind(NamedTuple):
    """A tag, today's class, and the attributes that are stored.

    An estimator has the ``optional`` ones if it is stored fitted, as inside a user's pipeline.
    Any other ``optional`` field has its class's default where a file lacks it.
    """

    tag: str
    cls: type
    required: str
    optional: str = ""

    @property
    def fields(self) -> list[str]:
        return f"{self.required} {self.optional}".split()


_FITTED = "predictor_ classes_ n_features_in_ _names _named _framed"
_FITTED_REGRESSOR = "predictor_ n_features_in_ _names _named _framed"
_BLEND_MODEL = "classes_ order_ columns_ features_ blend_"
_KERNEL = "name metric sharpness ridge centres coefficients"
_LINEAR = "setting slopes offsets"
_SPACES = "conservative version_space _whole _consistent"
_MARGIN = "intercept updates _features"


def kinds() -> Iterator[Kind]:
    """The quickest to import come first. A search that stops early imports none of the rest."""
    # The default learner.
    from riskcert.tabular.columns import ColumnTypes
    from riskcert.training import fitted
    from riskcert.training.learner import blend, features, filling, model, scaling

    yield Kind("fitted-classifier/1", fitted.FittedClassifier, _FITTED, "_encoder")
    yield Kind("fitted-regressor/1", fitted.FittedRegressor, _FITTED_REGRESSOR, "_encoder")
    yield Kind(
        "columns/1",
        ColumnTypes,
        "names levels dates suffixes infinities ids constants stray accepted_dates hidden_dates "
        "unsettled_dates derived signs distinct_texts by_first_rules",
        optional="blocks",
    )
    yield Kind("blend-model/1", model.BlendModel, _BLEND_MODEL, "blocks_")
    yield Kind(
        "features/1",
        features.Features,
        "sizes numeric scaling level_columns levels marked rated rated_classes filling rates",
    )
    yield Kind("scaling/1", scaling.Scaling, "centre scale mean spread")
    yield Kind("filling/1", filling.Filling, "mean precision examples seen")
    yield Kind("blend/1", blend.Blend, "members factors weights offsets")

    from riskcert.training.learner import histogram, kernels, linear, neighbours, network, trees
    from riskcert.training.learner.screening import Screened

    yield Kind("logistic/1", linear.Logistic, _LINEAR)
    yield Kind("discriminant/1", linear.Discriminant, _LINEAR)
    yield Kind("kernel/1", kernels.Kernel, _KERNEL)
    yield Kind("metric-kernel/1", kernels.MetricKernel, f"{_KERNEL} rotate")
    yield Kind("network/1", network.Network, "hidden weights offsets")
    yield Kind("neighbours/1", neighbours.Neighbours, "points labels classes")
    yield Kind("screened/1", Screened, "name member chosen")
    yield Kind("grove/1", trees.Grove, "feature cut child leaves ends")
    yield Kind("forest/1", trees.Forest, "most_trees grove")
    yield Kind("boosting/1", trees.Boosting, "name rotate axes depth rounds grove")
    yield Kind("histogram-boosting/1", histogram.HistogramBoosting, "classes rounds rate boosters")

    # Free text, vectors and sparse rows.
    from riskcert.tabular.columns.blocks import Blocks
    from riskcert.training.encoder.frozen import Encoder
    from riskcert.training.learner.blocks import lines, member, ngrams, readers, scores

    yield Kind("blocks/1", Blocks, "texts vectors sparse")
    yield Kind(
        "block-scores/1", scores.BlockScores, "readers lines places ridges factors weights offsets"
    )
    yield Kind("block-member/1", member.BlockMember, "name classes")
    yield Kind("line/1", lines.Line, "slopes offsets scales")
    yield Kind("ngrams/1", ngrams.NGrams, "column words pieces")
    yield Kind("vectors/1", readers.Vectors, "column width encoder centre scale")
    yield Kind("sparse-rows/1", readers.SparseRows, "column kept scale")
    yield Kind("encoder/1", Encoder, "name files revision folder width")

    # Models of a number.
    from riskcert.training.regression import intervals
    from riskcert.training.regression.learner import process, spread, task
    from riskcert.training.regression.learner import trees as number_trees
    from riskcert.training.regression.learner.blend import NumberBlend
    from riskcert.training.regression.learner.linear import RobustLinear
    from riskcert.training.regression.learner.model import NumberModel

    yield Kind("intervals/1", intervals.Intervals, "model whole floor cut")
    yield Kind("tolerant/1", intervals.Tolerant, "model tolerance first picks")
    yield Kind("number-model/1", NumberModel, "columns_ features_ model spread", "blocks_")
    yield Kind("spread/1", spread.Spread, "grove unit power sidedness tilt")
    yield Kind("number-blend/1", NumberBlend, "members scales weights offset")
    yield Kind("target-scale/1", task.TargetScale, "low high centre bend mean spread")
    yield Kind("robust-linear/1", RobustLinear, "bent stretch shift slopes offset")
    yield Kind("process/1", process.Process, _KERNEL)
    yield Kind("number-forest/1", number_trees.NumberForest, "grove")
    yield Kind("robust-boosting/1", number_trees.RobustBoosting, "rounds grove")
    yield Kind("exact-boosting/1", number_trees.ExactBoosting, "rounds rate groves")

    # What the methods make of a learner's models.
    from riskcert.training.methods import abstaining, anchored, decided, thresholded

    yield Kind("thresholded/1", thresholded.Thresholded, "model positive spare threshold")
    yield Kind("abstaining/1", abstaining.Abstaining, "model threshold")
    yield Kind("label-sets/1", abstaining.LabelSets, "model labels cuts")
    yield Kind("decided/1", decided.Decided, "model losses aim")
    yield Kind("anchored/1", anchored.Anchored, "model pretrained weight")

    from riskcert.training.methods import progressive, refit

    yield Kind("refitted/1", refit.Refitted, "model surrogate")
    yield Kind("randomised/1", progressive.Randomised, "models sizes classes_")

    # What the shipped compression schemes rebuild.
    from riskcert.compression.scheme import Constant
    from riskcert.compression.schemes import boxes
    from riskcert.compression.schemes.neighbours import NearestNeighbour

    yield Kind("constant/1", Constant, "label")
    yield Kind("box/1", boxes.Box, "lower upper labels")
    yield Kind("nearest-neighbour/1", NearestNeighbour, "points labels")

    # Online learners, and their classes of hypotheses.
    from riskcert.classes.hypotheses import affine, finite, finite_sets, points, storage
    from riskcert.compression import from_online
    from riskcert.online import experts, perceptrons, realizable, version_space, winnow

    yield Kind("finite-class/1", finite.FiniteClass, "table points hypotheses index")
    yield Kind("point-index/1", points.PointIndex, "names by")
    yield Kind("bit-table/1", storage.BitTable, "shape _packed")
    yield Kind("sparse-table/1", storage.SparseTable, "shape _starts _points")
    yield Kind("finite-sets/1", finite_sets.FiniteSets, "size")
    yield Kind("sets-left/1", finite_sets._Sets, "dimension inside outside")
    yield Kind("affine-subspaces/1", affine.AffineSubspaces, "features dimension")
    yield Kind("subspaces-left/1", affine._Subspaces, "features most equations inside outside")
    yield Kind("version-space/1", version_space.VersionSpace, "hypotheses members")
    yield Kind("infinite-space/1", version_space.InfiniteSpace, "hypotheses part")
    yield Kind("ordered-soa/1", from_online.OrderedPredictor, "hypotheses examples labels")
    yield Kind("frozen-learner/1", from_online.FrozenLearner, "learner labels")
    yield Kind("soa/1", realizable.SOA, _SPACES, "rounds")
    yield Kind("halving/1", realizable.Halving, _SPACES, "rounds")
    yield Kind("majority/1", experts.WeightedMajority, "_class experts losses beta", "rounds")
    yield Kind("winnow/1", winnow.Winnow, "variables _exponents", "rounds")
    yield Kind("perceptron/1", perceptrons.Perceptron, f"{_MARGIN} weights", "rounds")
    yield Kind(
        "kernel-perceptron/1",
        perceptrons.KernelPerceptron,
        f"{_MARGIN} kernel gamma degree _rows _signs",
        "rounds",
    )

    # Those that import scikit-learn.
    from riskcert.compression.schemes.support_vectors import SupportMachine
    from riskcert.training import CertifiedClassifier, CertifiedRegressor, DefaultLearner
    from riskcert.training.wrapping import own_estimator, own_regressor, views

    yield Kind(
        "classifier/1",
        CertifiedClassifier,
        "estimator method delta claims positive sensitivity specificity random_state n_jobs "
        "accept attempts",
        optional="max_error precision coverage cost prevalence two_sided encoder _encoder "
        f"{_FITTED} certificate_",
    )
    yield Kind(
        "regressor/1",
        CertifiedRegressor,
        "estimator method coverage tolerance cap delta claims random_state n_jobs accept attempts",
        optional=f"encoder _encoder {_FITTED_REGRESSOR} certificate_",
    )
    yield Kind(
        "default-learner/1",
        DefaultLearner,
        "family random_state n_jobs accept",
        optional=f"encoder blocks_ {_BLEND_MODEL}",
    )
    yield Kind(
        "own-estimator/1",
        own_estimator.OwnEstimator,
        "estimator random_state framed accept columns_ classes_ failure_ view_ estimator_",
    )
    yield Kind(
        "own-regressor/1",
        own_regressor.OwnRegressor,
        "estimator random_state framed accept columns_ failure_ view_ estimator_",
    )
    yield Kind(
        "typed-view/1",
        views.TypedView,
        "names shape fills ids blanks levels kinds orders zones derived types",
    )
    yield Kind("numeric-view/1", views.NumericView, "types medians gappy indicators")
    yield Kind("sparse-view/1", views.SparseView, "width")
    yield Kind("support-machine/1", SupportMachine, "machine")


@cache
def kind_of(tag: str) -> Kind:
    if found := next((kind for kind in kinds() if kind.tag == tag), None):
        return found
    raise DamageError(f"it holds the unknown part {tag!r}")


def tag_of(part: Any) -> str | None:
    is_ours = type(part).__module__.startswith("riskcert.")
    return next((kind.tag for kind in kinds() if kind.cls is type(part)), None) if is_ours else None


def fields_of(tag: str, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the attributes that are stored under this tag."""
    return {name: attributes[name] for name in kind_of(tag).fields if name in attributes}


def build(tag: str, state: Mapping[str, Any]) -> Any:
    """Make a part from its state, which must have just the tag's fields."""
    kind = kind_of(tag)
    if odd := (set(kind.required.split()) - set(state)) | (set(state) - set(kind.fields)):
        raise DamageError(f"its part {tag} lacks, or should not have, the field {min(odd)!r}")
    part: Any = object.__new__(kind.cls)
    vars(part).update(state)
    return part
