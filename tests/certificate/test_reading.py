"""Whatever is done to a stored certificate, the answer is one message and never a lower bound."""

import json
import random
from pathlib import Path

import pytest

from riskcert import Certificate, CertificateError
from riskcert.certificate import FormatError

pytestmark = pytest.mark.usefixtures("remembered_bounds")

STORED = sorted((Path(__file__).parents[1] / "fixtures/certificates").glob("*.json"))
JUNK = [
    None,
    True,
    -1,
    0,
    1,
    7,
    0.5,
    -0.5,
    1e308,
    10**30,
    "",
    "x",
    "1/0",
    [],
    [[]],
    [None],
    {},
    {"": 1},
]


def places(value):
    """Every container and key within a JSON value, but only the ends of a long list."""
    if isinstance(value, dict | list):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        for key in keys if isinstance(value, dict) or len(keys) < 4 else (keys[0], keys[-1]):
            yield value, key
            yield from places(value[key])


def damaged(text, rng):
    document = json.loads(text)
    holder, key = rng.choice(list(places(document)))
    if rng.random() < 0.15:
        del holder[key]
    else:
        holder[key] = rng.choice(JUNK)
    return json.dumps(document)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_damage_is_refused_or_leaves_the_bound_standing(path):
    text, rng, refusals = path.read_text(), random.Random(path.stem), 0
    upper = Certificate.from_json(text).upper
    for _ in range(120):
        try:
            certificate = Certificate.from_json(damaged(text, rng))
            certificate.verify()
        except CertificateError:
            refusals += 1
        else:
            assert certificate.upper >= upper
    assert refusals > 25


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_commands_answer_a_damaged_file_with_one_message(path, cli):
    text, rng = path.read_text(), random.Random(path.stem)
    for command in [["verify"], ["report", "--out", "-"]] * 6:
        Path("damaged.json").write_text(damaged(text, rng))
        result = cli(*command, "damaged.json")
        assert result.err.count("\n") == (result.status != 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        (b"\xff\x00\xfe", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"format": 1, "upper": 0.1, "upper": 0.9}', "repeats a key"),
        ('{"format": 1, "upper": NaN}', "NaN is not a number"),
        ("[]", "no format number"),
        ('{"format": 1, "signed": true}', "unknown field `signed`"),
        ('{"format": 1}', "missing required field `method`"),
    ],
    ids=range(8),
)
def test_what_is_not_a_certificate_is_refused(text, message):
    with pytest.raises(FormatError, match=message):
        Certificate.from_json(text)
