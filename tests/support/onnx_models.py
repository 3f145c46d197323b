"""Tiny ONNX models, shaped as exporters shape theirs."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

FLOAT, INT, TEXT = TensorProto.FLOAT, TensorProto.INT64, TensorProto.STRING
node = helper.make_node


def write(path, nodes, inputs, outputs, constants=None, **saving):
    """``inputs`` maps each name to its type and shape."""
    graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info(name, *spec) for name, spec in inputs.items()],
        list(map(helper.make_empty_tensor_value_info, outputs)),
        [numpy_helper.from_array(np.float32(v), name) for name, v in (constants or {}).items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path, **saving)
    return path


def write_classifier(
    path, labels=("no", "yes"), zipmap=True, before=(), inputs=None, constants=None
):
    """The second label if a - 2b is above 0. ``before`` are nodes that make the matrix x."""
    key = "classlabels_strings" if isinstance(labels[0], str) else "classlabels_ints"
    linear = node(
        "LinearClassifier",
        ["x"],
        ["label", "scores"],
        domain="ai.onnx.ml",
        coefficients=[-1.0, 2.0, 1.0, -2.0],
        intercepts=[0.0, 0.0],
        post_transform="LOGISTIC",
        **{key: labels},
    )
    nodes = [*before, linear]
    if zipmap:
        key = key.replace("ints", "int64s")
        nodes.append(node("ZipMap", ["scores"], ["map"], domain="ai.onnx.ml", **{key: labels}))
    inputs = inputs or {"x": (FLOAT, [None, 2])}
    return write(path, nodes, inputs, ["label", "map" if zipmap else "scores"], constants)


def write_network(path, weights, rows=None, softmax=False, **saving):
    """A matrix product, with no label."""
    nodes = [node("MatMul", ["x", "w"], ["out"]), *[node("Softmax", ["out"], ["p"])] * softmax]
    inputs = {"x": (FLOAT, [rows, len(weights)])}
    return write(path, nodes, inputs, ["p" if softmax else "out"], {"w": weights}, **saving)
