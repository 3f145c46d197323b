"""The default learner: a blend of several kinds of model, weighted by cross-validation.

A fitted blend predicts without scikit-learn, numba or SciPy's solvers, which are slow to import.
So its modules import those only in the functions that fit.
"""

import lazy_loader

# The names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
