"""Certificates and test errors of the rule learners, beside a held-out decision tree.

    python benchmarks/rule_bounds.py --data FOLDER [TABLE ...]

Each table is permuted with seed 0. The first 80% is the sample and the rest measures the error.
The peer is the usual readable model: a tree of 16 leaves fitted on 80% of the sample, with the
exact binomial bound on the other 20%.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from _measuring import folder_tables, options_parser, print_header, print_row, timed
from sklearn.tree import DecisionTreeClassifier

from riskcert import RuleListClassifier, SetCoveringMachine, bounds

DELTA = 0.05


def held_out_tree(X, y, size):
    X, split = pd.get_dummies(X), size * 4 // 5
    tree = DecisionTreeClassifier(max_leaf_nodes=16, random_state=0).fit(X[:split], y[:split])
    wrong = tree.predict(X) != y
    upper = bounds.clopper_pearson(int(wrong[split:size].sum()), size - split, DELTA)
    return f"{upper:.4f} ({wrong[size:].mean():.4f})"


def certified(model, X, y, size):
    model.fit(X[:size], y[:size])
    return f"{model.certificate_.upper:.4f} ({1 - model.score(X[size:], y[size:]):.4f})"


def measure(X):
    X = X.iloc[np.random.default_rng(0).permutation(len(X))]
    y, size = X.pop("label").to_numpy(), len(X) * 4 // 5
    RuleListClassifier(max_rules=1).fit(X[:200], y[:200])  # loads the compiled kernels
    rules = RuleListClassifier(delta=DELTA)
    listed, seconds = timed(certified, rules, X, y, size)
    shape = f"{len(rules.rules_)}, {sum(len(rule.conditions) for rule in rules.rules_)}"
    without_pilot = certified(RuleListClassifier(delta=DELTA, pilot_rows=0), X, y, size)
    two_classes = len(rules.classes_) == 2
    machine = certified(SetCoveringMachine(delta=DELTA), X, y, size) if two_classes else ""
    tree = held_out_tree(X, y, size)
    return f"{size:,}", listed, shape, f"{seconds:.1f} s", without_pilot, machine, tree


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--data", type=Path, required=True, help="CSV tables with a column 'label'")
    parser.add_argument("tables", nargs="*", help="the tables to run; all by default")
    arguments = parser.parse_args()
    print("Certificate (test error) at delta = 0.05.\n")
    of_list = "Rule list", "Rules, conditions", "Time", "With `pilot_rows=0`"
    print_header("Table", "Rows", *of_list, "Set Covering Machine", "Held-out tree")
    for name, table in folder_tables(arguments.data).items():
        if name in arguments.tables or not arguments.tables:
            print_row(name, *measure(table))


if __name__ == "__main__":
    main()
