"""An ONNX file as a model of a table's rows."""

import math
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert._util.onnx import open_session
from riskcert.auditing.own_model.outputs import Outputs
from riskcert.runs.own_model.cells import Cells
from riskcert.tabular.frames import listing

# An entry of a tensor's external_data, up to the length of the file's name. One that this misses
# does no harm: the session is given no file but those found here, and then fails to open.
_LOCATION = re.compile(rb"\x6a[\x80-\xff]?.\x0a\x08location\x12([\x01-\x7f])", re.DOTALL)
_TYPES = {"float": "float32", "double": "float64", "string": "object"}
_TYPES |= {name: name for name in ("float16", "bool", "int8", "uint8", "int16", "int32", "int64")}
_REMEDY = "Predict in your own code, and give --prediction beside --model-file."


def read_weights(content: bytes, file: Path) -> dict[str, bytes]:
    """The files in which the model keeps its tensors, if it does not hold them itself."""
    spans = ((found.end(), found.end() + found[1][0]) for found in _LOCATION.finditer(content))
    names = sorted({content[start:stop].decode(errors="replace") for start, stop in spans})
    for name in names:
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts or not (file.parent / name).is_file():
            raise ValueError(
                f"{file.name} keeps weights in {name!r}, which is no file within its folder. Put "
                "that file beside it, or export the model as one file."
            )
    return {name: (file.parent / name).read_bytes() for name in names}


class OnnxFile:
    """``widths`` has the number of values that each input takes for a row, where that is fixed."""

    saved_under = None

    def __init__(self, name: str, content: bytes, weights: dict[str, bytes]) -> None:
        self._name, self._session = name, open_session(content, name, weights)
        import onnxruntime

        self.runtime = f"onnxruntime {onnxruntime.__version__}"
        self._inputs = self._session.get_inputs()
        self._types = [_TYPES.get(each.type[len("tensor(") : -1]) for each in self._inputs]
        if not self._inputs or None in self._types or not all(i.shape for i in self._inputs):
            kinds = listing(f"{each.name}: {each.type} {each.shape}" for each in self._inputs)
            raise ValueError(f"{name} takes {kinds or 'nothing'}, not a table's rows. {_REMEDY}")
        self.names = [each.name for each in self._inputs]
        self.widths = [
            math.prod(sizes) if all(isinstance(size, int) for size in sizes) else None
            for sizes in (each.shape[1:] for each in self._inputs)
        ]
        first = self._inputs[0].shape[0]
        self._fixed_rows = first if isinstance(first, int) and first > 0 else None

    def inputs(self, columns: list[list[pd.Series]], cells: Cells) -> dict[str, NDArray[Any]]:
        """The tensors, given the columns of each input."""
        tensors = {}
        for spec, dtype, width, own in zip(
            self._inputs, self._types, self.widths, columns, strict=True
        ):
            if dtype == "object":
                values = np.column_stack([cells.texts(column) for column in own])
            elif width and len(own) < width:
                values = cells.vectors(own[0], width, dtype)
            else:
                values = np.column_stack([cells.numbers(column, dtype) for column in own])
            tensors[spec.name] = values.reshape(-1, *spec.shape[1:]) if width else values
        return tensors

    def __call__(self, tensors: dict[str, NDArray[Any]], with_scores: bool) -> Outputs:
        rows = len(next(iter(tensors.values())))
        if (size := self._fixed_rows) in (None, rows):
            return self._run(tensors, rows)
        assert size is not None
        # The last row fills up the last batch.
        batches = np.arange(math.ceil(rows / size) * size).clip(max=rows - 1).reshape(-1, size)
        parts = [self._run({k: v[some] for k, v in tensors.items()}, size) for some in batches]
        predictions, scores = (
            None if found[0] is None else np.concatenate(found)[:rows]
            for found in zip(*(part[:2] for part in parts), strict=True)
        )
        return Outputs(predictions, scores, parts[0].classes)

    def _run(self, tensors: dict[str, NDArray[Any]], rows: int) -> Outputs:
        try:
            results = self._session.run(None, tensors)
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            raise ValueError(f"{self._name} fails on these rows: {error} {_REMEDY}") from None
        names = [each.name for each in self._session.get_outputs()]
        labels, numbers, classes = [], [], None
        for name, result in zip(names, results, strict=True):
            if isinstance(result, list) and isinstance(result[0], dict):
                # A ZipMap gives each row's probabilities by class.
                classes = sorted(result[0])
                result = np.array([[row[key] for key in classes] for row in result], np.float32)
            if name == "class_labels":
                classes = np.ravel(result).tolist()
            elif np.shape(result)[:1] != (rows,):
                labels += [None, None]
            elif (values := np.reshape(result, (rows, -1))).dtype.kind == "f":
                numbers.append(values)
            else:
                labels += list(values.T)
        if len(labels) > 1 or len(numbers) > 1:
            raise ValueError(
                f"{self._name} has the outputs {listing(names)}. riskcert reads one label or "
                f"number for each row, one set of scores, or both. {_REMEDY}"
            )
        if numbers and numbers[0].shape[1] > 1:
            return Outputs(labels[0] if labels else None, numbers[0], classes)
        return Outputs(labels[0] if labels else numbers[0][:, 0], None, classes)
