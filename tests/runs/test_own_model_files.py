"""Audits that run an ONNX or skops file, or name a file on the user's word, and their replay."""

import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from support.onnx_models import FLOAT, INT, TEXT, node, write_classifier, write_network

from riskcert import Certificate
from riskcert.certificate import CertificateError, UndecidedError
from riskcert.report.card import model_card
from riskcert.report.html import render
from riskcert.report.summary import summary
from riskcert.runs import audit_model_file, verify_run
from riskcert.runs.own_model.contents import Contents

RUN = ("audit", "t.csv", "--truth", "y", "--model-file")
LOGITS = [[-0.5, 0.5], [1, -1]]
JOIN = [node("Concat", ["a", "b"], ["x"], axis=1)]
COLUMN = (FLOAT, [None, 1])


@pytest.fixture
def table(cli):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 200)).round(3)
    frame = pd.DataFrame({"a": a, "y": np.where(a - 2 * b + noise > 0, "yes", "no"), "b": b})
    frame.to_csv("t.csv", index=False)
    return frame


def predicted(table):
    return np.where(table.a - 2 * table.b > 0, "yes", "no")


def error(table):
    return pytest.approx((predicted(table) != table.y).mean())


def run(file="m.onnx", table="t.csv", **options):
    return audit_model_file(table, file, **{"truth": "y"} | options)


def observed(*arguments, **options):
    return run(*arguments, **options).claim("error").observed


@pytest.mark.parametrize(
    ("make", "labels"),
    [
        (write_classifier, ()),
        (lambda path: write_classifier(path, zipmap=False), ()),
        (lambda path: write_classifier(path, (0, 1), zipmap=False), ("no", "yes")),
        (lambda path: write_network(path, LOGITS, softmax=True), ("no", "yes")),
        (lambda path: write_network(path, LOGITS, rows=64, softmax=True), ("no", "yes")),
    ],
    ids=["zipmap", "tensor", "numbered", "network", "fixed batch"],
)
def test_every_form_of_output_gives_the_models_own_error_and_auc(table, make, labels):
    make("m.onnx")
    auc = roc_auc_score(table.y, table.a - 2 * table.b)
    for positive in ("yes", "no"):
        found = run(claims=["error", "auc"], positive=positive, model_labels=labels)
        assert found.claim("error").observed == error(table)
        assert found.claim("auc").observed == pytest.approx(auc, abs=1e-3)


def test_every_view_names_the_file_and_says_who_ran_it(cli, table):
    write_classifier("m.onnx")
    table.assign(p=predicted(table)).to_csv("p.csv", index=False)
    digest = hashlib.sha256(Path("m.onnx").read_bytes()).hexdigest()
    for certificate, is_run in ((run(), True), (run(table="p.csv", predictions="p"), False)):
        views = " ".join(summary(certificate)), model_card(certificate), render(certificate)
        for view in (*views, certificate._repr_html_()):
            assert digest in view
            assert ("riskcert ran the file m.onnx" in view) == is_run
            assert ("did not run it" in view) != is_run


def test_verify_compares_the_file_and_runs_it_again(cli, table):
    write_classifier("m.onnx")
    write_classifier("other.onnx", ("yes", "no"))
    assert cli(*RUN, "m.onnx", "--out", "run").status == 0
    Path("m.onnx").rename("renamed")
    assert "give it with --model-file" in cli("verify", "run").out
    assert cli("verify", "run", "--data", "t.csv").status == 2
    assert cli("verify", "run", "--model-file", "other.onnx").status == 1
    replayed = cli("verify", "run", "--data", "t.csv", "--model-file", "renamed")
    assert "Running m.onnx on the table again" in replayed.out


@pytest.mark.parametrize("runtime", [None, "onnxruntime 0.1"])
def test_the_hash_of_another_model_does_not_survive_a_replay(table, runtime):
    write_classifier("m.onnx")
    content = Path(write_classifier("worse.onnx", ("yes", "no"))).read_bytes()
    stored = run().to_dict()
    stored["provenance"]["model_file"]["sha256"] = hashlib.sha256(content).hexdigest()
    stored["provenance"]["model_file"] |= {"runtime": runtime} if runtime else {}
    Path("c.json").write_text(json.dumps(stored))
    with pytest.raises(CertificateError, match="other errors") as caught:
        verify_run("c.json", "t.csv", model_file="worse.onnx")
    assert isinstance(caught.value, UndecidedError) == bool(runtime)


def test_the_users_word_cannot_be_edited_into_a_run(table):
    write_classifier("m.onnx")
    table.assign(**{"m.onnx": table.y}).to_csv("p.csv", index=False)
    stored = run(table="p.csv", predictions="m.onnx").to_dict()
    stored["provenance"]["model_file"] |= {"run_as": "onnx", "features": ["a", "b"]}
    Path("c.json").write_text(json.dumps(stored))
    with pytest.raises(CertificateError):
        verify_run("c.json", "p.csv", model_file="m.onnx")


def test_what_runs_is_what_was_hashed(table, monkeypatch):
    content, opening = Path(write_classifier("m.onnx")).read_bytes(), Contents.open

    def replacing(self, trust):
        write_classifier("m.onnx", ("yes", "no"))
        return opening(self, trust)

    monkeypatch.setattr(Contents, "open", replacing)
    found = run()
    assert found.record.model_file.sha256 == hashlib.sha256(content).hexdigest()
    assert found.claim("error").observed == error(table)


def test_external_weights_are_hashed_too(cli, table):
    apart = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    write_network("m.onnx", LOGITS, **apart)
    assert cli(*RUN, "m.onnx", "--model-labels", "no", "yes", "--out", "run").status == 0
    assert cli("verify", "run", "--model-file", "m.onnx", "--data", "t.csv").status == 0
    Path("w.bin").write_bytes(bytes(16))
    assert "file of weights" in cli("verify", "run", "--model-file", "m.onnx").err
    Path("w.bin").unlink()
    assert "keeps weights in 'w.bin'" in cli(*RUN, "m.onnx").err


def test_external_weights_may_lie_in_a_folder(table):
    Path("parts").mkdir()
    apart = {"save_as_external_data": True, "location": "parts/w.bin", "size_threshold": 0}
    write_network("m.onnx", LOGITS, **apart)
    assert list(run(model_labels=["no", "yes"]).record.model_file.weights) == ["parts/w.bin"]


def test_columns_reach_their_own_inputs(table):
    write_classifier("m.onnx")
    write_classifier("named.onnx", before=JOIN, inputs={"a": COLUMN, "b": COLUMN})
    table.assign(id=range(200), site="x")[["id", "b", "site", "y", "a"]].to_csv("t.csv")
    assert observed("named.onnx") == observed(features=["a", "b"]) == error(table)
    by_order = run(group="id", slices="site")
    assert "in this order and not by name: 'b', 'a'." in " ".join(summary(by_order))
    for file, options, message in [
        ("m.onnx", {}, "takes 2 unnamed columns"),
        ("m.onnx", {"features": ["a", "Y"]}, "holds the true values"),
        ("m.onnx", {"features": ["a", "a"]}, "more than one"),
        ("m.onnx", {"features": ["a", "b", "id"]}, "takes 2 columns, not 3"),
        ("m.onnx", {"features": ["a", "site"]}, "'x' at line 2"),
        ("named.onnx", {"features": ["b", "a"]}, "would give column 'b' to the input 'a'"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(file, **options)


def test_text_integers_and_blanks(table):
    coding = {"keys_strings": ["007", ""], "values_floats": [1.0, -1.0], "domain": "ai.onnx.ml"}
    before = [node("LabelEncoder", ["zip_code"], ["a"], **coding), node("Cast", ["n"], ["b"], to=1)]
    inputs = {"zip_code": (TEXT, [None, 1]), "n": (INT, [None, 1])}
    write_classifier("m.onnx", before=[*before, *JOIN], inputs=inputs)
    Path("t.csv").write_text("zip code,n,y\n007,0,yes\n,0,no\n007,1.0,no\n,-1,yes\n")
    assert observed() == 0
    for cell in ("", "0.5"):
        Path("t.csv").write_text(f"zip code,n,y\n007,0,yes\n007,{cell},no\n")
        with pytest.raises(ValueError, match=r"line 3 .* takes a number \(int64\)"):
            run()


def test_numbers_vectors_and_selected_rows(table):
    write_network("m.onnx", [[1], [-2]])
    rows = table.assign(y=table.a - 2 * table.b + np.tile([0, 0, 0, 3], 50), kind=["p", "q"] * 100)
    rows.assign(v=list(rows[["a", "b"]].to_numpy()))[["v", "y"]].to_parquet("v.parquet")
    assert run(table="v.parquet", features="v", tolerance=1).claim("within").observed == 0.75
    rows.assign(a=rows.a.astype(str).where(rows.kind == "q", "unread")).to_csv("t.csv", index=False)
    assert run(tolerance=1, claims="within", where="kind=q").claim("within").observed == 0.5


def test_a_judge_stands_in_for_the_missing_labels(table):
    write_classifier("m.onnx")
    is_drawn = np.random.default_rng(1).random(200) < 0.5
    rows = table.assign(judge=table.y, y=table.y.where(is_drawn), p=predicted(table))
    rows.to_csv("t.csv", index=False)
    expected = run(judge="judge", predictions="p").upper
    assert run(judge="judge", features=["a", "b"]).upper == expected


def test_classes_that_are_numbered_otherwise(table):
    write_classifier("m.onnx", (0, 1), zipmap=False)
    with pytest.raises(ValueError, match="--model-labels"):
        run()
    table.assign(y=table.y.map({"no": 1, "yes": 2})).to_csv("t.csv", index=False)
    with pytest.raises(ValueError, match="--model-labels"):
        run()
    assert observed(model_labels=[1, 2]) == error(table)


def test_answers_that_depend_on_their_batch_are_refused(table):
    centring = [node("ReduceMean", ["in"], ["mean"], axes=[0]), node("Sub", ["in", "mean"], ["x"])]
    write_classifier("m.onnx", before=centring, inputs={"in": (FLOAT, [None, 2])})
    with pytest.raises(ValueError, match="changes with the other rows"):
        run()


def test_a_pipeline_gets_each_column_in_the_type_that_it_learned(cli, table):
    rows = table.assign(code=np.where(table.y == "yes", "007", "7"), note="unused")
    rows.loc[::5, "code"] = np.nan
    steps = make_column_transformer((OneHotEncoder(), ["code"]), ("passthrough", ["b"]))
    model = make_pipeline(steps, LogisticRegression()).fit(rows, rows.y)
    skops.io.dump(model, "m.skops")
    rows[["y", "b", "code"]].to_csv("t.csv", index=False)
    assert observed("m.skops") == pytest.approx((model.predict(rows) != rows.y).mean())


def test_unlisted_types_need_trust_and_a_pickle_is_never_loaded(cli, table):
    model = make_pipeline(FunctionTransformer(np.nan_to_num), LogisticRegression())
    skops.io.dump(model.fit(table[["a", "b"]].to_numpy(), table.y), "m.skops")
    assert "--trust" in cli(*RUN, "m.skops").err
    assert cli(*RUN, "m.skops", "--trust", "--out", "run").status == 0
    assert cli("verify", "run", "--data", "t.csv", "--model-file", "m.skops").status == 2
    for name in ("p.pkl", "p.onnx", "p.skops"):
        Path(name).write_bytes(pickle.dumps(model))
        assert cli(*RUN, name, "--trust").status == 2


def test_a_file_stands_for_one_model_and_may_meet_a_baseline(table):
    write_classifier("m.onnx")
    table.assign(old="no", other="yes").to_csv("t.csv", index=False)
    with pytest.raises(ValueError, match="one model only"):
        run(predictions=["old", "other"])
    found = run(predictions="old", baseline="old", features=["a", "b"])
    assert found.claim("error_difference", model="m.onnx").upper < 0
    assert Certificate.from_json(found.to_json()).record.model_file.run_as == "onnx"


@pytest.mark.parametrize("name", ["audit-model-file", "audit-named-file"])
def test_a_stored_certificate_replays_with_its_file(name):
    fixtures = Path(__file__).parents[1] / "fixtures"
    table, file = fixtures / "own_model/table.csv", fixtures / "own_model/model.onnx"
    checked = verify_run(fixtures / f"certificates/{name}.json", table, model_file=file).checked
    assert "gives the same evidence" in checked[-1]
