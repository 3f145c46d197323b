"""The types that a model file may name, beyond the estimators and arrays that skops lists.

None of them runs code of the file's choosing. Stored models cite riskcert's classes by these
names, so moving or renaming one needs a migration.
"""

_BY_MODULE = {
    "functools": ["partial"],
    "numpy": ["dtype"],
    "riskcert.tabular.columns": ["ColumnTypes"],
    "riskcert.training.anchored": ["Anchored"],
    "riskcert.training.classifier": ["CertifiedClassifier"],
    "riskcert.training.learner.blend": ["Blend"],
    "riskcert.training.learner.estimator": ["DefaultLearner", "FrozenLearner"],
    "riskcert.training.learner.features": ["Features"],
    "riskcert.training.learner.filling": ["Filling"],
    "riskcert.training.learner.histogram": ["HistogramBoosting"],
    "riskcert.training.learner.kernels": ["Kernel", "MetricKernel"],
    "riskcert.training.learner.linear": ["Discriminant", "Logistic"],
    "riskcert.training.learner.neighbours": ["Neighbours"],
    "riskcert.training.learner.network": ["Network"],
    "riskcert.training.learner.scaling": ["Scaling"],
    "riskcert.training.learner.screening": ["Screened"],
    "riskcert.training.learner.trees": ["Boosting", "Forest", "Grove"],
    "riskcert.training.own_estimator": ["OwnEstimator"],
    "riskcert.training.progressive": ["Lottery"],
    "riskcert.training.refit": ["Refitted"],
    "riskcert.training.thresholded": ["Thresholded"],
    "riskcert.training.views": ["NumericView", "TypedView"],
    "sklearn.calibration": ["_CalibratedClassifier", "_SigmoidCalibration"],
    "sklearn.compose._column_transformer": ["make_column_selector"],
    "sklearn.ensemble._hist_gradient_boosting.predictor": ["TreePredictor"],
    "sklearn.feature_selection._mutual_info": ["mutual_info_classif"],
    "sklearn.feature_selection._univariate_selection": ["chi2", "f_classif"],
    "sklearn.metrics._classification": ["accuracy_score", "balanced_accuracy_score", "f1_score"],
    "sklearn.metrics._dist_metrics": ["EuclideanDistance64", "ManhattanDistance64"],
    "sklearn.metrics._ranking": ["roc_auc_score"],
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
    "sklearn.utils.validation": ["check_array"],
}

TRUSTED_TYPES = frozenset(
    f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names
)
