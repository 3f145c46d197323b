"""A frozen sentence encoder: its vectors, its record, and the refusal of any other."""

import hashlib
import shutil
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support.texts import WORDS, messages, token_vectors, write_encoder

import riskcert
from riskcert._util.progress import display
from riskcert.certificate.assumptions import assumptions
from riskcert.cli.main import main
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.encoder.running import RunningEncoder

TABLE = messages(120)
POOLING, LIMITS = "1_Pooling/config.json", "sentence_bert_config.json"


@pytest.mark.parametrize(
    ("written", "pool"),
    [
        ({}, lambda tokens: tokens.mean(axis=0)),
        ({"length": 12}, lambda tokens: tokens.mean(axis=0)),
        ({"settings": {POOLING: {"pooling_mode_cls_token": True}}}, lambda tokens: tokens[0]),
        ({"settings": {POOLING: {"pooling_mode": "lasttoken"}}}, lambda tokens: tokens[-1]),
        ({"settings": {POOLING: {"pooling_mode_max_tokens": True}}}, lambda tokens: tokens.max(0)),
        ({"settings": {LIMITS: {"max_seq_length": 2}}}, lambda tokens: tokens[:2].mean(axis=0)),
        ({"settings": {"config.json": {"max_position_embeddings": 1}}}, lambda tokens: tokens[0]),
        (
            {"save_as_external_data": True, "location": "model.onnx_data"},
            lambda tokens: tokens.mean(axis=0),
        ),
    ],
)
def test_pooling_and_length_follow_the_files_and_padding_has_no_say(written, pool, tmp_path):
    texts = ["great ban dil", "poor", "ban dil kot mum awful"]
    vectors = Encoder.named(write_encoder(tmp_path, **written)).encode(texts)
    for text, vector in zip(texts, vectors, strict=True):
        wanted = pool(token_vectors()[[WORDS.index(word) for word in text.split()]])
        assert vector == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-6)


def test_weights_in_a_file_that_is_not_hashed_are_never_read(tmp_path, monkeypatch):
    monkeypatch.chdir(write_encoder(tmp_path, save_as_external_data=True, location="other.bin"))
    with pytest.raises(ValueError, match="cannot be opened as an ONNX model"):
        Encoder.named(tmp_path)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.onnx", None, "needs tokenizer.json"),
        ("model.onnx", "version 1", "cannot be opened"),
        ("tokenizer.json", "{", "does not run"),
        ("modules.json", '[{"type": "models.Dense"}]', "Dense is not in its ONNX file"),
        (POOLING, '{"pooling_mode": "attention"}', "attention"),
    ],
)
def test_a_broken_encoder_gives_a_message(file, content, message, tmp_path):
    path = write_encoder(tmp_path) / file
    path.parent.mkdir(exist_ok=True)
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(ValueError, match=message):
        Encoder.named(tmp_path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ValueError, match=r"riskcert\[onnx\]"):
        Encoder.named(write_encoder(tmp_path, seed=5))


def test_each_text_is_encoded_once_with_progress(tmp_path, monkeypatch):
    encoded, shown, encode = [], [], RunningEncoder._encode
    monkeypatch.setattr(
        RunningEncoder, "_encode", lambda self, text: encoded.append(text) or encode(self, text)
    )
    token = display.set(lambda items, description, total: shown.append(description) or items)
    table = messages(170)
    table.loc[1] = table.loc[0]
    model = riskcert.CertifiedClassifier(encoder=write_encoder(tmp_path / "tiny", seed=6))
    try:
        riskcert.save(model.fit(table[["text"]], table["label"]), tmp_path / "run")
    finally:
        display.reset(token)
    assert sorted(encoded[1:]) == sorted(set(table["text"]))
    assert any(description.startswith("Encoding") for description in shown)


def test_an_encoder_that_would_go_unused_stops_the_run(tmp_path):
    folder, numbers = write_encoder(tmp_path), np.random.default_rng(0).random((20, 2))
    with pytest.raises(ValueError, match="no column of free text"):
        riskcert.CertifiedClassifier(encoder=folder).fit(numbers, np.arange(20) % 2)
    with pytest.raises(ValueError, match="default learner only"):
        riskcert.CertifiedClassifier(LogisticRegression(), encoder=folder).fit(numbers, [0, 1] * 10)


def test_a_regressor_learns_from_the_encoder_what_its_rows_do_not_show(tmp_path):
    known = TABLE[~TABLE["text"].str.contains("great|awful")]
    model = riskcert.CertifiedRegressor(encoder=write_encoder(tmp_path))
    model.fit(known[["text"]], known["label"].eq("good").astype(float))
    good, bad = model.predict([["ban great dil"], ["ban awful dil"]])
    assert good - bad > 0.7


def test_a_run_is_bound_to_its_encoder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folder, other = write_encoder(tmp_path / "tiny"), write_encoder(tmp_path / "other", seed=1)
    TABLE.to_csv("t.csv", index=False)
    assert (
        main(["certify", "t.csv", "--target", "label", "--encoder", str(folder), "--out", "r"]) == 0
    )
    certificate = riskcert.load("r").certificate_
    digest = hashlib.sha256((folder / "model.onnx").read_bytes()).hexdigest()
    assert certificate.record.encoder.name == "tiny"
    assert certificate.record.encoder.files["model.onnx"] == digest
    assert str(tmp_path) not in certificate.to_json()
    assert any("not trained on these rows" in text for text in assumptions(certificate))
    assert main(["verify", "r", "--data", "t.csv"]) == 0
    assert main(["verify", "r", "--encoder", "other"]) == 1
    assert main(["predict", "r", "t.csv", "--encoder", "other"]) == 2

    folder.rename("moved")
    assert main(["predict", "r", "t.csv"]) == 2
    assert main(["predict", "r", "t.csv", "--encoder", "moved"]) == 0
    assert main(["verify", "r", "--data", "t.csv", "--encoder", "moved"]) == 0

    shutil.copytree(other, folder)
    capsys.readouterr()
    assert main(["predict", "r", "t.csv"]) == 2
    assert "differs in model.onnx" in capsys.readouterr().err
    assert main(["verify", "r", "--data", "t.csv"]) == 1
