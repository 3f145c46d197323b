"""The model file: plain state under tags, and a message for whatever is wrong with one."""

import io
import json
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.patients import features_and_labels

from riskcert import CertifiedClassifier, load, save
from riskcert.runs.model_files import ModelFile, model_bytes
from riskcert.runs.models.archive import Archive, write_archive
from riskcert.runs.models.tags import kinds, tag_of
from riskcert.training import DefaultLearner

FIXTURES = Path(__file__).parents[1] / "fixtures"
X, Y = features_and_labels(80)


def members(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def assert_same(first, second):
    """Equal in type and in every attribute, at any depth."""
    assert type(first) is type(second)
    if tag_of(first):
        assert_same(vars(first), vars(second))
    elif isinstance(first, dict):
        assert first.keys() == second.keys()
        assert_same([first[key] for key in first], [second[key] for key in first])
    elif isinstance(first, list | tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif isinstance(first, np.ndarray) and first.dtype == object:
        assert_same(list(first), list(second))
    else:
        np.testing.assert_array_equal(first, second, strict=True)


@pytest.fixture(scope="module")
def model():
    return CertifiedClassifier(DefaultLearner("linear")).fit(X, Y)


def test_values_keep_their_types():
    labels = [np.array(["01", "é"]), np.array([1, 2], np.int8), np.array(["1", 1, True], object)]
    scalars = [np.float32(0.1), np.str_("a"), np.True_, 2**70, 1.0, -np.inf, np.nan, Fraction(1, 3)]
    values = {"part": labels, "array": (*scalars, None, "\ud800", [], {"tuple": ()})}
    content = write_archive({"values": values})
    assert_same(Archive(content, trust=False).read("values"), values)
    assert b"NaN" not in members(content)["model.json"]


@pytest.mark.parametrize("family", ["linear", "forest", "boosting", "svm"])
def test_no_attribute_of_a_default_model_is_lost(family):
    fitted = DefaultLearner(family).fit(X, Y)
    assert_same(Archive(write_archive({"model": fitted}), trust=False).read("model"), fitted)


def test_a_default_model_is_json_and_arrays_and_names_no_class(model):
    _, content = model_bytes(model)
    assert {Path(name).suffix for name in members(content)} == {".json", ".npy"}
    assert b"riskcert." not in members(content)["model.json"]
    loaded, is_own = ModelFile("model.zip", content, trust=False).read(model.certificate_)
    assert is_own
    assert vars(loaded).keys() == vars(model).keys()
    assert model_bytes(loaded)[1] == content


def test_the_default_learner_in_a_pipeline_is_stored_by_its_tags_too(tmp_path):
    pipeline = make_pipeline(StandardScaler(), DefaultLearner("linear"))
    model = CertifiedClassifier(pipeline).fit(X[["size"]], Y)
    save(model, tmp_path / "run")
    files = members((tmp_path / "run" / "model.zip").read_bytes())
    assert not any(b"riskcert." in content for content in files.values())
    np.testing.assert_array_equal(load(tmp_path / "run").predict_proba(X), model.predict_proba(X))


def test_every_tag_names_its_class_and_has_a_stored_fixture():
    documents = (members(file.read_bytes())["model.json"] for file in FIXTURES.rglob("model.zip"))
    stored = {tag for text in documents for tag in re.findall(r'"part": "(.*?)"', text.decode())}
    tags = [kind.tag for kind in kinds()]
    assert sorted(stored) == sorted(tags)
    assert [tag_of(object.__new__(kind.cls)) for kind in kinds()] == tags


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"riskcert-model/1", b"riskcert-model/2", "unknown format"),
        (b'"blend/1"', b'"os.system"', "unknown part 'os.system'"),
        (b'"factors"', b'"describe"', "blend/1 lacks, or should not have, the field 'describe'"),
        (b'{"tuple"', b'{"pickle"', "no known kind"),
        (b'"order_": {"array": "', b'"order_": {"array": "../', "no item named"),
        (b'"members": [', b'"members": [7, ', ""),
        (b'"format"', b"[" * 100_000, ""),
        (b'{"tuple"', b'{"fraction": "1/0", "tuple"', ""),
        (b'"fitted":', b'"other":', "lacks the entry 'fitted'"),
        (b'"fitted":', b'"fitted": 7, "other":', "no fitted model"),
        (
            b'"estimator": {"part": "classifier/1"',
            b'"estimator": 7, "other": {"a": 0',
            "no estimator",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_document_gives_a_message(model, old, new, cause):
    files = members(model_bytes(model)[1])
    files["model.json"] = files["model.json"].replace(old, new)
    with pytest.raises(ValueError, match=rf"model\.zip cannot be loaded.*{cause}"):
        ModelFile("model.zip", zipped(files), trust=False).read(model.certificate_)


@pytest.mark.parametrize("array", [b"", npy(np.zeros((5, 7))), npy(np.array([print], object))])
def test_a_damaged_or_pickled_array_gives_a_message(model, array):
    files = members(model_bytes(model)[1])
    predictor = json.loads(files["model.json"])["fitted"]["state"]["predictor_"]
    files[predictor["state"]["blend_"]["state"]["offsets"]["array"]] = array
    with pytest.raises(ValueError, match=r"model\.zip cannot be loaded"):
        ModelFile("model.zip", zipped(files), trust=False).read(model.certificate_)


@pytest.mark.parametrize("name", ["model.zip", "model.skops"])
@pytest.mark.parametrize(
    "content", [b"", zipped({}), zipped({"model.json": "[]", "schema.json": "[]"})], ids=len
)
def test_any_other_file_gives_a_message(model, name, content):
    with pytest.raises(ValueError, match=f"{name} cannot be loaded"):
        ModelFile(name, content, trust=False).read(model.certificate_)


@pytest.mark.parametrize("fault", [KeyError, TypeError, AttributeError, ValueError])
@pytest.mark.parametrize(
    "part",
    ["riskcert.runs.models.archive.build", "riskcert.runs.models.archive.read_array"],
)
def test_a_fault_in_decoding_is_not_called_damage(model, monkeypatch, part, fault):
    def fail(*_):
        raise fault("ours")

    _, content = model_bytes(model)
    monkeypatch.setattr(part, fail)
    with pytest.raises(fault, match=r"^'?ours'?$"):
        ModelFile("model.zip", content, trust=False).read(model.certificate_)


def test_a_failed_trial_names_both_causes_on_loading_and_is_ours_on_saving(model, monkeypatch):
    _, content = model_bytes(model)
    monkeypatch.setattr("riskcert.training.learner.blend.vote", None)
    with pytest.raises(ValueError, match="a fault in riskcert if the file is as it was saved"):
        ModelFile("model.zip", content, trust=False).read(model.certificate_)
    with pytest.raises(RuntimeError, match="just written"):
        model_bytes(model)


def test_predicting_with_a_default_model_imports_no_learning_library(tmp_path):
    runs = FIXTURES / "runs"
    commands = []
    for name in ("zip-auto", "zip-compression", "zip-progressive", "zip-refit", "long-boosting"):
        data = json.loads((runs / name / "certificate.json").read_bytes())["provenance"]["data"]
        lines = (runs / data["name"]).read_text().splitlines(keepends=True)
        (table := tmp_path / f"{name}.csv").write_text("".join(lines[:101]))
        commands.append(["predict", str(runs / name), str(table), "--probabilities"])
    script = (
        f"import sys; from riskcert.cli.main import main; assert not any(map(main, {commands})); "
        "sys.exit(', '.join({'sklearn', 'skops', 'numba', 'scipy.stats'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
