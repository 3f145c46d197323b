"""Learning from free text, vectors and sparse matrices."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from support.texts import messages

import riskcert
from riskcert import CertifiedClassifier, CertifiedRegressor
from riskcert.cli.main import main
from riskcert.tabular.columns.blocks import Blocks
from riskcert.training.learner import DefaultLearner
from riskcert.training.learner.blocks.scores import BlockScores

TABLE, NEW = messages(150), messages(200, seed=1)
LINEAR = DefaultLearner(family="linear")


@pytest.fixture(scope="module")
def model():
    return CertifiedClassifier().fit(TABLE[["text"]], TABLE["label"])


def test_text_is_learned_and_its_words_stay_out_of_what_is_shared(model, tmp_path):
    assert model.certificate_.upper < 0.12
    assert model.score(NEW[["text"]], NEW["label"]) > 0.95
    assert "--encoder" in model.certificate_.record.notes[-1]
    riskcert.save(model, run := tmp_path / "run")
    assert "splendid" not in (run / "certificate.json").read_text()
    assert "splendid" not in (run / "report.html").read_text(encoding="utf-8")
    assert (riskcert.load(run).predict_proba(NEW) == model.predict_proba(NEW)).all()


def test_a_row_s_probabilities_are_the_same_in_any_batch(model):
    odd = [None, "", 645, "!!!", "天气", "great " * 5000]
    rows = pd.DataFrame({"text": [*odd, *NEW["text"][:6]]})
    alone = np.vstack([model.predict_proba(rows[row : row + 1]) for row in range(len(rows))])
    assert (alone == model.predict_proba(rows)).all()


def test_a_text_column_that_has_gone_blank_is_noticed(model):
    columns = model.predictor_.columns_
    assert (columns.unfamiliar(NEW), columns.unfamiliar(NEW.assign(text=""))) == ({}, {"text": 200})


def test_certifying_rows_have_no_say_in_the_model(model):
    changed = TABLE.copy()
    certifying = list(model.certificate_.record.rows.certifying)
    changed.loc[certifying, "text"] = [f"zzz{row}" for row in certifying]
    other = CertifiedClassifier().fit(changed[["text"]], changed["label"])
    assert (other.predict_proba(NEW) == model.predict_proba(NEW)).all()


def test_scores_of_training_rows_come_from_fits_without_their_group():
    table = messages(150, noise=0.5)
    table = pd.concat([table] * 3, ignore_index=True)
    is_good = (table["label"] == "good").to_numpy()
    scores = BlockScores.of(Blocks(texts=["text"]), None)
    held_out = scores.fit(table, np.eye(2)[is_good.astype(int)], np.tile(np.arange(150), 3))
    assert (held_out.argmax(axis=1) == is_good).mean() < 0.7


@pytest.mark.parametrize("letters", [0x4E00, 0x0E01, 0x0915], ids=["Han", "Thai", "Devanagari"])
def test_text_without_spaces_or_latin_letters_is_learned(letters):
    script = {ord("a") + place: letters + place for place in range(26)}
    script |= {} if letters == 0x0915 else {ord(" "): None}
    table, new = (each["text"].str.translate(script).tolist() for each in (TABLE, NEW))
    assert DefaultLearner().fit(table, TABLE["label"]).score(new, NEW["label"]) > 0.9


def with_amounts(table, seed):
    amounts = np.random.default_rng(seed).normal(size=len(table))
    return table[["text"]].assign(amount=amounts), amounts + np.where(table.label == "good", 1, -1)


def test_text_and_other_columns_are_used_together():
    (X, y), (new, truth) = with_amounts(TABLE, 0), with_amounts(NEW, 1)
    # Either column alone is right on at most 84% of the rows.
    assert DefaultLearner(family="linear").fit(X, y > 0).score(new, truth > 0) > 0.9


def test_a_regressor_reads_text(tmp_path):
    (X, y), (new, truth) = with_amounts(TABLE, 0), with_amounts(NEW, 1)
    riskcert.save(CertifiedRegressor().fit(X, y), tmp_path / "run")
    assert riskcert.load(tmp_path / "run").score(new, truth) > 0.8


def test_compression_of_text_replays():
    table = messages(60, noise=0.1)
    model = CertifiedClassifier(method="compression").fit(table[["text"]], table["label"])
    [claim] = model.replay(table[["text"]], table["label"], model.certificate_)
    assert claim.upper == model.certificate_.upper < 1


@pytest.mark.parametrize(
    "model",
    [
        CertifiedClassifier(),
        CertifiedClassifier(LogisticRegression()),
        CertifiedRegressor(),
        riskcert.RuleListClassifier(),
    ],
    ids=["default", "own", "regressor", "rules"],
)
def test_a_table_with_no_usable_column_stops(model):
    X = pd.DataFrame({"mail": [f"u{row}@mail.example" for row in range(60)], "site": "north"})
    with pytest.raises(ValueError, match=r"No column can be learned from .*'mail'"):
        model.fit(X, np.arange(60) % 2)


@pytest.mark.parametrize("X", [sparse.csr_array((60, 9)), pd.DataFrame({"v": [[0.0, 1.0]] * 60})])
def test_vectors_that_never_vary_are_not_usable(X):
    with pytest.raises(ValueError, match="No column can be learned from"):
        CertifiedClassifier().fit(X, np.arange(60) % 2)


def test_a_parquet_column_of_vectors_is_learned(tmp_path, capsys):
    generator = np.random.default_rng(0)
    labels = generator.integers(2, size=120)
    vectors = list((generator.normal(size=(120, 24)) + labels[:, None]).astype(np.float32))
    table, run = tmp_path / "images.parquet", tmp_path / "run"
    pd.DataFrame({"image": [None, *vectors[1:]], "label": labels}).to_parquet(table)
    certify = ["certify", table, "--target", "label", "--model", "linear", "--out", run]
    assert main(list(map(str, [*certify, "--require", "0.2"]))) == 0
    assert main(["verify", str(run), "--data", str(table)]) == 0
    pd.DataFrame({"image": [vector[:5] for vector in vectors]}).to_parquet(table)
    assert main(["predict", str(run), str(table)]) == 2
    assert "a vector of 5 numbers" in capsys.readouterr().err
    own = CertifiedClassifier(LogisticRegression()).fit(pd.DataFrame({"image": vectors}), labels)
    assert own.certificate_.upper < 0.2


def hashed(table, width):
    words = table["text"].str.split().explode()
    columns = pd.util.hash_array(words.to_numpy(object)) % width
    return sparse.coo_array((np.ones(len(words)), (words.index, columns)), (len(table), width))


@pytest.mark.parametrize(
    ("model", "width"),
    [
        # A dense row of this matrix would take 16 GB.
        (CertifiedClassifier(LINEAR), 2 * 10**9),
        (CertifiedClassifier(LogisticRegression(C=10)), 5_000),
        (CertifiedRegressor(Ridge()), 5_000),
    ],
    ids=["default", "own", "own regressor"],
)
def test_a_sparse_matrix_stays_sparse(model, width, tmp_path):
    y, truth = (table["label"].eq("good").astype(int) for table in (TABLE, NEW))
    riskcert.save(model.fit(hashed(TABLE, width), y), tmp_path / "run")
    loaded = riskcert.load(tmp_path / "run")
    assert loaded.n_features_in_ == width
    assert np.mean((loaded.predict(hashed(NEW, width)) > 0.5) == truth) > 0.9
    with pytest.raises(ValueError, match="X has 7 features"):
        loaded.predict(hashed(NEW, 7))
