"""A column that names each row's patient, user or document, as numbers."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.values import check_names, read_values


def number_groups(
    groups: Any,
    column: str = "groups",
    accept: Collection[str] = (),
    where: Callable[[int], str] = "position {}".format,
) -> NDArray[np.intp]:
    """Number the groups from 0 in order of first appearance, so that their names do not matter."""
    codes, names = read_values(groups)
    check_names(names, column, accept)
    if "" in names:
        place = where(int(np.argmax(codes == names.index(""))))
        raise ValueError(f"The group {column!r} is blank at {place}; every row needs one.")
    return pd.factorize(codes)[0]
