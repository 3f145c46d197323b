"""The types that a model file may name, beyond the estimators and arrays that skops lists.

None of them runs code of the file's choosing. Stored models cite riskcert's classes by these
names, so moving or renaming one needs a migration.
"""

_BY_MODULE = {
    "numpy": ["dtype"],
    "riskcert.tabular.columns": ["ColumnTypes"],
    "riskcert.training.classifier": ["CertifiedClassifier"],
    "riskcert.training.own_estimator": ["OwnEstimator"],
    "riskcert.training.progressive": ["Lottery"],
    "riskcert.training.refit": ["Refitted"],
    "riskcert.training.thresholded": ["Thresholded"],
    "riskcert.training.views": ["NumericView", "TypedView"],
    "sklearn.tree._tree": ["Tree"],
}

TRUSTED_TYPES = frozenset(
    f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names
)
