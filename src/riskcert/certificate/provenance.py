"""Where a certificate's evidence came from. No bound depends on any of it.

Provenance is plain JSON and never holds users' rows. These keys are common to all methods:

``software``
    Package name to version.
``data``, ``unlabelled``
    The table's file name, hash, size, and how it was read.
``request``
    What was asked for (columns, claims, seed), enough to do the work again.
``rows``
    Role (``training``, ``certifying``, ``kept``) to row positions, counted from 0.
``sample``
    ``rows`` and ``groups`` (or null): how many were given.
``model``
    ``description``; ``holds_rows``; ``rules`` as a list of lines; ``threshold``;
    ``predictions_sha256``.
``files``
    Once saved: the name and SHA-256 hash of each other file in the run folder.
``skipped``
    Positions of rows left out for lack of a label. Other positions do not count them.
``trivial``
    ``label``, ``errors`` and ``n`` of always guessing the commonest class.
``notes``
    Sentences that a reader should see, such as a suspected leak.
"""

import sys

from riskcert._version import __version__

_PACKAGES = {"numpy": "numpy", "scipy": "scipy", "scikit-learn": "sklearn"}


def software_versions(*, with_learners: bool) -> dict[str, str]:
    """The versions behind a certificate; scikit-learn counts only where a model was fitted."""
    names = [name for name in _PACKAGES if with_learners or name != "scikit-learn"]
    loaded = {name: sys.modules.get(_PACKAGES[name]) for name in names}
    versions = {name: module.__version__ for name, module in loaded.items() if module}
    return {"riskcert": __version__, **versions}
