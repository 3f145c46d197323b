"""MLflow's way into a run folder: ``loader_module="riskcert.runs.mlflow"``. Nothing is pickled."""

from dataclasses import dataclass
from typing import Any

from riskcert.runs.loading import load


@dataclass(frozen=True)
class _Flavour:
    """What MLflow asks of a loaded model."""

    model: Any

    def predict(self, rows: Any) -> Any:
        return self.model.predict(rows)

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(data_path: str) -> _Flavour:
    """MLflow calls this name with its copy of the folder."""
    return _Flavour(load(data_path))
