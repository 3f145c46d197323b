"""How tight are certificates on text, beside those of TF-IDF with logistic regression?

    python benchmarks/text.py --data FOLDER [--encoder NAME_OR_FOLDER] [--long]

FOLDER holds CSV tables with the columns "text" and "label". For each table and seed the rows are
permuted; the first 600 are the sample, and up to 2,000 of the rest measure true error. The baseline
fits on four fifths of the sample, and takes the Clopper-Pearson bound on the other fifth.
--long times one fit on 100,000 texts, each made of the halves of two that share a label.
"""

import resource
from pathlib import Path

import numpy as np
import pandas as pd
from _measuring import folder_tables, options_parser, timed
from scipy.stats import beta, gmean
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import riskcert

DELTA = 0.05
SAMPLE_ROWS, TRAINING_ROWS, SPARE_ROWS, LONG_ROWS = 600, 480, 2000, 100_000


def trial(table: pd.DataFrame, seed: int, encoder: str | None) -> dict[str, float]:
    table = table.iloc[np.random.default_rng(seed).permutation(len(table))]
    sample, spare = table[:SAMPLE_ROWS], table[SAMPLE_ROWS : SAMPLE_ROWS + SPARE_ROWS]
    training, test = sample[:TRAINING_ROWS], sample[TRAINING_ROWS:]
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    peer.fit(training["text"], training["label"])
    errors = (peer.predict(test["text"]) != test["label"]).sum()
    model = riskcert.CertifiedClassifier(encoder=encoder).fit(sample[["text"]], sample["label"])
    return {
        "certificate": model.certificate_.upper,
        "baseline's": beta.isf(DELTA, errors + 1, len(test) - errors),
        "true error": (model.predict(spare[["text"]]) != spare["label"]).mean(),
        "baseline's error": (peer.predict(spare["text"]) != spare["label"]).mean(),
    }


def tightness(tables: dict[str, pd.DataFrame], seeds: int, encoder: str | None) -> None:
    means = {
        name: pd.DataFrame(trial(table, seed, encoder) for seed in range(seeds)).mean()
        for name, table in tables.items()
    }
    results = pd.DataFrame(means).T
    results["ratio"] = results["certificate"] / results["baseline's"]
    print(results.round(3).to_string())
    print(f"Geometric mean of the ratios: {gmean(results['ratio']):.3f}")


def long_table(tables: dict[str, pd.DataFrame]) -> None:
    table, generator = pd.concat(tables.values()), np.random.default_rng(0)
    rows = []
    for label, texts in table.groupby("label")["text"]:
        words = [text.split() for text in texts]
        count = -(-LONG_ROWS * len(words) // len(table))
        for first, second in generator.integers(len(words), size=(count, 2)):
            start, end = words[first], words[second]
            rows.append((" ".join(start[: len(start) // 2] + end[len(end) // 2 :]), label))
    table = pd.DataFrame(rows, columns=["text", "label"]).sample(LONG_ROWS, random_state=0)
    model, seconds = timed(riskcert.CertifiedClassifier().fit, table[["text"]], table["label"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"{len(table):,} texts of {len(model.classes_)} classes: {seconds:.0f} processor seconds, "
        f"{peak / 2**10:,.0f} MB at the peak, certificate {model.certificate_.upper:.3f}"
    )


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--encoder", metavar="NAME_OR_FOLDER")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--long", action="store_true")
    options = parser.parse_args()
    tables = folder_tables(options.data)
    if options.long:
        long_table(tables)
    else:
        tightness(tables, options.seeds, options.encoder)


if __name__ == "__main__":
    main()
