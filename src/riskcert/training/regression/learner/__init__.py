"""The default learner of numbers: a blend of members, and a model of the size of its errors.

As with classes, a fitted model predicts without scikit-learn, numba or SciPy's solvers.
"""
