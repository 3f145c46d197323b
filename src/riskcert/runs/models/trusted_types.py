"""The types that a stored estimator may name, beyond the estimators and arrays that skops lists.

None of them runs code of the file's choosing.
"""

_BY_MODULE = {
    "functools": ["partial"],
    "numpy": ["dtype"],
    "sklearn.calibration": ["_CalibratedClassifier", "_SigmoidCalibration"],
    "sklearn.compose._column_transformer": ["make_column_selector"],
    "sklearn.ensemble._hist_gradient_boosting.predictor": ["TreePredictor"],
    "sklearn.feature_selection._mutual_info": ["mutual_info_classif", "mutual_info_regression"],
    "sklearn.feature_selection._univariate_selection": ["chi2", "f_classif", "f_regression"],
    "sklearn.metrics._classification": ["accuracy_score", "balanced_accuracy_score", "f1_score"],
    "sklearn.metrics._dist_metrics": ["EuclideanDistance64", "ManhattanDistance64"],
    "sklearn.metrics._ranking": ["roc_auc_score"],
    "sklearn.metrics._regression": ["mean_absolute_error", "mean_squared_error", "r2_score"],
    "sklearn.metrics._scorer": ["_PassthroughScorer", "_Scorer"],
    "sklearn.model_selection._split": [
        *("KFold", "StratifiedKFold", "LeaveOneOut"),
        *("ShuffleSplit", "StratifiedShuffleSplit", "GroupKFold", "StratifiedGroupKFold"),
        *("GroupShuffleSplit", "LeaveOneGroupOut", "LeavePGroupsOut"),
    ],
    "sklearn.neighbors._ball_tree": ["BallTree"],
    "sklearn.neighbors._kd_tree": ["KDTree"],
    "sklearn.neural_network._stochastic_optimizers": ["AdamOptimizer", "SGDOptimizer"],
    "sklearn.tree._tree": ["Tree"],
    "sklearn.utils._bunch": ["Bunch"],
    "sklearn.utils._metadata_requests": ["MetadataRequest", "MethodMetadataRequest"],
    "sklearn.utils.validation": ["check_array"],
}

TRUSTED_TYPES = frozenset(
    f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names
)
