"""``riskcert demo``"""

import tempfile
from dataclasses import replace
from pathlib import Path

from riskcert.cli import options
from riskcert.cli.certify import certify
from riskcert.cli.terminal import say_sentences


def demo(
    *,
    output: options.Output = options.PRINTED,
    table: Path | None = None,
    delta: options.Delta = 0.05,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> int:
    """Certify a model on scikit-learn's bundled breast-cancer table.

    Parameters
    ----------
    table
        Also keep the table in this file, to try the other commands on.
    """
    from sklearn.datasets import load_breast_cancer

    from riskcert.cli.destinations import check_destination, check_new_file
    from riskcert.runs.folder import first_free
    from riskcert.tabular.files.writing import write_table

    output = replace(output, out=output.out or first_free("riskcert-demo"))
    check_destination(output, [table])
    check_new_file(table, output.force)
    bundle = load_breast_cancer(as_frame=True)
    patients = bundle.data.assign(diagnosis=bundle.target_names[bundle.target])
    if not output.json:
        opening = f"Learning from {len(patients)} tumours of the Wisconsin breast-cancer data."
        say_sentences([opening, ""])
    with tempfile.TemporaryDirectory() as scratch:
        path = table or Path(scratch, "breast-cancer.csv")
        write_table(patients, path)
        return certify(
            str(path),
            target="diagnosis",
            claims=["error", "sensitivity"],
            positive="malignant",
            output=output,
            delta=delta,
            seed=seed,
            jobs=jobs,
        )
