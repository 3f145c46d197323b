from contextlib import contextmanager

import pytest

from riskcert.runs.folder import Run
from riskcert.runs.loading import other_learner_version


@contextmanager
def may_need_its_version(folder, sign):
    """Try a stored run under any scikit-learn. Under another one, this failure alone is excused."""
    try:
        yield
    except Exception as error:
        if sign in str(error) and (needed := other_learner_version(Run.open(folder))):
            pytest.skip(f"{folder.name} needs scikit-learn {needed}")
        raise
