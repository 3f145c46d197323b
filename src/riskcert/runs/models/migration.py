"""Reading the ``model.skops`` of release 0.1.0, which named riskcert's classes by their paths.

Its tree of JSON nodes is walked here, and each such class becomes a tagged part. Only a user's
estimator is handed to skops, so riskcert's own models open under any scikit-learn.
"""

import io
import json
from typing import Any
from zipfile import ZipFile

import numpy as np

from riskcert.runs.models import estimators
from riskcert.runs.models.archive import read_array
from riskcert.runs.models.damage import parsing, trying
from riskcert.runs.models.tags import build, fields_of, kind_of
from riskcert.tabular.columns import ColumnTypes
from riskcert.training.learner.histogram import Booster, export

Node = dict[str, Any]

# The paths below ``riskcert.`` as they were then. They never change.
_TAG_OF_PATH = {
    "tabular.columns.ColumnTypes": "columns/1",
    "training.anchored.Anchored": "anchored/1",
    "training.classifier.CertifiedClassifier": "classifier/1",
    "training.learner.blend.Blend": "blend/1",
    "training.learner.estimator.DefaultLearner": "default-learner/1",
    "training.learner.estimator.FrozenLearner": "blend-model/1",
    "training.learner.features.Features": "features/1",
    "training.learner.filling.Filling": "filling/1",
    "training.learner.histogram.HistogramBoosting": "histogram-boosting/1",
    "training.learner.kernels.Kernel": "kernel/1",
    "training.learner.kernels.MetricKernel": "metric-kernel/1",
    "training.learner.linear.Discriminant": "discriminant/1",
    "training.learner.linear.Logistic": "logistic/1",
    "training.learner.neighbours.Neighbours": "neighbours/1",
    "training.learner.network.Network": "network/1",
    "training.learner.scaling.Scaling": "scaling/1",
    "training.learner.trees.Boosting": "boosting/1",
    "training.learner.trees.Forest": "forest/1",
    "training.learner.trees.Grove": "grove/1",
    "training.own_estimator.OwnEstimator": "own-estimator/1",
    "training.progressive.Lottery": "randomised/1",
    "training.refit.Refitted": "refitted/1",
    "training.thresholded.Thresholded": "thresholded/1",
    "training.views.NumericView": "numeric-view/1",
    "training.views.TypedView": "typed-view/1",
}


class OldArchive:
    """An open ``model.skops``, with the entries of an ``Archive``."""

    def __init__(self, content: bytes, trust: estimators.Trust) -> None:
        with parsing():
            self._archive, self._trust = ZipFile(io.BytesIO(content)), trust
            schema = self._archive.read("schema.json")
            self._root = json.loads(schema)
        self.holds_estimator = b'"__class__": "OwnEstimator"' in schema

    @trying("its nodes are not those of a model")
    def read(self, entry: str) -> Any:
        if entry == "fitted":
            return self._part("fitted-classifier/1", self._root, is_predictor=True)
        nodes = {"estimator": self._root, "certificate": _attributes(self._root)["certificate_"]}
        return self._decode(nodes[entry]) if entry in nodes else None

    def _decode(self, node: Node, is_predictor: bool = False) -> Any:
        if tag := _tag(node):
            is_model = is_predictor and tag == "default-learner/1"
            return self._part("blend-model/1" if is_model else tag, node, is_predictor)
        content: Any = node.get("content")
        match node["__loader__"], node["__class__"], node.get("type"):
            case "JsonNode", _, _:
                return json.loads(content)
            case "NdArrayNode", name, "numpy":
                array = read_array(self._archive, node["file"])
                return array if name == "ndarray" else array[()]
            case "NdArrayNode", _, "json":
                return np.fromiter(map(self._decode, content), dtype=object)
            case "ListNode", "list", _:
                return [self._decode(item, is_predictor) for item in content]
            case "TupleNode", "tuple", _:
                return tuple(map(self._decode, content))
            case "DictNode", "dict", _:
                return {key: self._decode(value) for key, value in content.items()}
        return self._estimator(node)

    def _part(self, tag: str, node: Node, is_predictor: bool) -> Any:
        old = _attributes(node)
        if node is self._root and not is_predictor:
            # Its fitted attributes are an entry of their own.
            old = {name: old[name] for name in kind_of(tag).required.split() if name in old}
        elif tag == "anchored/1":
            old = old | {"model": old["refit"], "pretrained": _attributes(old["refit"])["template"]}
        elif tag == "columns/1":
            old = old | {"suffixes": old["units"]}
        state = {name: self._decode(old[name], is_predictor) for name in fields_of(tag, old)}
        match tag:
            case "histogram-boosting/1":
                state["boosters"] = list(map(self._booster, old["models"]["content"]))
            case "columns/1":
                state = vars(ColumnTypes()) | state
                state |= {"by_first_rules": True, "accepted_dates": list(state["dates"])}
            case "typed-view/1":
                state |= {"orders": {}, "zones": {}, "derived": {}, "types": ColumnTypes()}
        return build(tag, fields_of(tag, {"accept": (), "attempts": 1} | state))

    def _booster(self, node: Node) -> Booster:
        """Take the arrays of a ``HistGradientBoostingClassifier``, without building one."""
        model = _attributes(node)
        nodes = [
            [self._decode(_attributes(tree)["nodes"]) for tree in trees["content"]]
            for trees in model["_predictors"]["content"]
        ]
        classes, baseline = map(self._decode, (model["classes_"], model["_baseline_prediction"]))
        return export(classes, baseline, nodes)

    def _estimator(self, node: Node) -> Any:
        """Make a skops file of this node alone, with marks for riskcert's parts, and load it."""
        parts: list[Any] = []
        files = set()

        def marked(inner: Any) -> Any:
            if isinstance(inner, list):
                return list(map(marked, inner))
            if not isinstance(inner, dict):
                return inner
            if _tag(inner):
                parts.append(self._decode(inner))
                mark = json.dumps({estimators.MARK: len(parts) - 1})
                as_json = {"__loader__": "JsonNode", "__module__": "builtins", "__class__": "str"}
                return inner | as_json | {"content": mark, "is_json": True}
            if isinstance(inner.get("file"), str):
                files.add(inner["file"])
            return {key: marked(value) for key, value in inner.items()}

        versions = {key: self._root[key] for key in ("protocol", "_skops_version")}
        schema = json.dumps(marked(node) | versions)
        with parsing(), ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("schema.json", schema)
            for name in files:
                archive.writestr(name, self._archive.read(name))
        return estimators.load(buffer.getvalue(), parts, self._trust)


def _tag(node: Node) -> str | None:
    package, _, path = f"{node.get('__module__')}.{node.get('__class__')}".partition(".")
    is_ours = package == "riskcert" and node.get("__loader__") == "ObjectNode"
    return _TAG_OF_PATH.get(path) if is_ours else None


def _attributes(node: Node) -> dict[str, Node]:
    return node["content"]["content"]
