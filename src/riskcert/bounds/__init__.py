"""Numbers in, number out: one function for each theorem.

A bound is one-sided and fails with probability at most ``delta``. Losses lie in [0, 1], ``emp`` is
a mean loss, ``errors`` a count of 0-1 losses, and logarithms are natural. Results are rounded to
the safe side by a relative margin of 2e-9, and with no rows to score a bound is 1.
"""

import lazy_loader

# The names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
