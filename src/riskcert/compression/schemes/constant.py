"""The model that a scheme falls back on when its kept rows show fewer than two labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Constant:
    """Gives every row one label. With ``None`` it is always wrong."""

    label: Any

    def predict(self, xs: Any) -> np.ndarray:
        return np.full(len(xs), self.label)
