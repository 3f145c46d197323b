import json
import pickle
from dataclasses import dataclass

import pytest
from hypothesis import settings

from riskcert.certificate import claim
from riskcert.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run


_INTERVALS = {}


@pytest.fixture
def remembered_bounds(monkeypatch):
    """Compute a claim's interval once for the same inputs, in tests that prove it many times."""
    compute = claim.interval

    def interval(metric, side, theorem, arguments, delta, bound):
        key = pickle.dumps((metric, side, theorem.name, arguments, delta))
        if key not in _INTERVALS:
            _INTERVALS[key] = compute(metric, side, theorem, arguments, delta, bound)
        return _INTERVALS[key]

    monkeypatch.setattr(claim, "interval", interval)
