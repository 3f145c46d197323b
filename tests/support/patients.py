"""A small table with the troubles of a real one."""

import numpy as np
import pandas as pd


def patients(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    size, ward = rng.normal(size=rows).round(3), rng.choice(["north", "south", "NA"], rows)
    is_ill = 2.5 * size + 2 * (ward == "south") + rng.normal(size=rows) > 1
    age = rng.integers(20, 90, rows).astype(float)
    age[rng.random(rows) < 0.1] = np.nan
    return pd.DataFrame(
        {
            "record": [f"R{seed}-{row:04}" for row in range(rows)],
            "size": size,
            "ward": ward,
            "age": age,
            "diagnosis": np.where(is_ill, "ill", "well"),
        }
    )


def features_and_labels(rows=240, seed=0):
    table = patients(rows, seed)
    return table.drop(columns="diagnosis"), table["diagnosis"].to_numpy(dtype=str)
