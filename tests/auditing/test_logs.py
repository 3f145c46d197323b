"""The logs in fixtures/logs were written by Inspect 0.3.299 and lm-evaluation-harness 0.4.13.

odd/deflate.eval is from Inspect 0.3.70. Expected means are the ones that those programs printed.
"""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from riskcert import audit
from riskcert.auditing import audit_files
from riskcert.auditing.logs import inspect_files

LOGS = Path(__file__).parents[1] / "fixtures" / "logs"
INSPECT, HARNESS = LOGS / "inspect", LOGS / "harness"


def mean_score(certificate, model=None, task=None):
    (claim,) = certificate.select("error", model=model, slice={"task": task} if task else {})
    return pytest.approx(1 - claim.observed, abs=1e-6)


def inspect_log(folder, name="log", change=lambda log: None, **spec):
    log = json.loads((INSPECT / "odd/plain.json").read_text())
    log["eval"] |= spec
    change(log)
    (path := folder / f"{name}.json").write_text(json.dumps(log))
    return path


def rewrite(file, change):
    samples = change([json.loads(line) for line in file.read_text().splitlines()])
    file.write_text("".join(json.dumps(sample) + "\n" for sample in samples))


@pytest.fixture
def pair(tmp_path):
    return shutil.copytree(HARNESS / "pair", tmp_path / "pair")


def test_epochs_count_once_and_tasks_are_slices():
    certificate = audit_files(INSPECT / "pair")
    assert certificate.overall.n == 20
    assert mean_score(certificate, "mockllm/baseline", "plus") == 0.75
    assert mean_score(certificate, "mockllm/candidate", "plus") == 23 / 24
    assert mean_score(certificate, "mockllm/candidate", "times") == 1
    assert "What is" not in certificate.to_json()


def test_the_same_doc_id_in_two_tasks_is_two_items():
    certificate = audit_files(HARNESS / "pair")
    assert certificate.overall.n == 20
    assert mean_score(certificate, "org/candidate", "plus") == 2 / 12
    assert mean_score(certificate, "org/candidate", "times") == 0.75
    assert "What is" not in certificate.to_json()


@pytest.mark.parametrize(
    ("log", "options", "reported"),
    [
        ("inspect/odd/plain.json", {}, 1),
        ("inspect/odd/deflate.eval", {"correct": "match/pass_at_2"}, 17 / 18),
        ("inspect/odd/reducers.eval", {"correct": "match/mean"}, 13 / 18),
        ("inspect/odd/reducers.eval", {"correct": "match/min"}, 1 / 3),
        ("inspect/odd/reducers.eval", {"correct": "match/pass_at_2"}, 17 / 18),
        ("inspect/odd/rubric.eval", {"correct": "style"}, 11 / 24),
        ("inspect/odd/rubric.eval", {"correct": "stars", "range": (1, 5)}, (17 / 6 - 1) / 4),
        ("inspect/odd/rubric.eval", {"correct": "shaky", "failed_as_wrong": True}, 11 / 12),
        ("inspect/odd/rubric.eval", {"losses": "shaky", "failed_as_wrong": True}, 0),
        ("harness/odd/filters", {"correct": "exact_match", "where": "filter=flexible"}, 5 / 8),
        ("harness/odd/filters", {"correct": "exact_match", "where": "filter=strict"}, 0),
        ("harness/odd/scores", {"correct": "acc_norm", "where": "task=many_scores"}, 0.5),
        ("harness/odd/scores", {"correct": "acc", "group": "content"}, 0.25),
    ],
)
def test_the_observed_score_is_the_one_reported(log, options, reported):
    assert 1 - audit_files(LOGS / log, **options).overall.observed == pytest.approx(
        reported, abs=1e-6
    )


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ("inspect/odd/reducers.eval", {}, "'match/mean', 'match/min', 'match/pass_at_2'"),
        ("inspect/odd/rubric.eval", {"correct": "shaky"}, "1 of the 6 items .* '2'"),
        ("inspect/odd/rubric.eval", {"correct": "stars"}, "--range"),
        ("inspect/odd/no_samples.eval", {}, "holds no samples"),
        ("inspect/pair", {"where": "task=minus"}, "'plus', 'times'"),
        ("inspect/pair", {"item": "id"}, "takes no --item"),
        ("harness/odd/filters", {"correct": "exact_match"}, "never blended"),
        ("harness/odd/filters", {"correct": "bleu", "where": "filter=strict"}, "'bleu' .* no mean"),
        ("harness/odd/scores", {"losses": "perplexity"}, "'perplexity' .* no mean"),
        ("harness/odd/scores", {"correct": "acc"}, "shares 8 of its questions"),
        ("harness/pair", {"losses": "acc"}, "a higher 'acc' is better"),
    ],
)
def test_what_cannot_be_audited_is_named(log, options, message):
    with pytest.raises(ValueError, match=message):
        audit_files(LOGS / log, **options)


@pytest.mark.parametrize("log", ["inspect/odd/limited.eval", "harness/odd/limited"])
def test_a_limited_run_is_named(log):
    assert "of the 12 items of task 'plus'" in audit_files(LOGS / log).record.warnings[0]


def cluster(log):
    log["results"]["scores"][0]["metrics"]["stderr"]["params"] = {"cluster": "level"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log.update(status="cancelled"), "unfinished"),
        (lambda log: log.update(invalidated=True), "invalidated"),
        (lambda log: log["samples"].pop(), "3 of its 4 samples"),
        (lambda log: log["samples"][2].pop("scores"), "failed .* '3'"),
        (lambda log: log["samples"][2]["scores"]["match"].update(value="?"), "failed .* '3'"),
        (lambda log: log["samples"][2].update(id=9), "different items .* '3', '9'"),
        (lambda log: log["samples"][2].update(input="Other"), "different questions .* '3'"),
        (lambda log: log["eval"].update(model="mockllm/candidate"), "both runs"),
        (lambda log: log["eval"].update(task="minus"), "has no log for"),
        (lambda log: log["samples"][2]["scores"]["match"].update(value="P"), "reports 1, .* 0.875"),
        (cluster, "--group metadata.level"),
    ],
)
def test_a_log_that_could_flatter_its_model_stops(tmp_path, change, message):
    inspect_log(tmp_path, "first")
    inspect_log(tmp_path, "second", change, model="other")
    with pytest.raises(ValueError, match=message):
        audit_files(tmp_path)


@pytest.mark.parametrize("key", ["results", "n-samples", "higher_is_better", "model_name"])
def test_a_results_file_of_another_shape_stops(pair, key):
    results = min(pair.rglob("results_*"))
    results.write_text(json.dumps(json.loads(results.read_text()) | {key: [1]}))
    with pytest.raises(ValueError, match=f"{results.name} is damaged .*{key}"):
        audit_files(pair)


def test_a_sample_that_was_scored_after_an_error_is_named(tmp_path):
    log = inspect_log(tmp_path, change=lambda log: log["samples"][2].update(error={"message": "x"}))
    assert audit_files(log).record.warnings[0].endswith("'3'.")


def test_an_id_in_the_metadata_is_checked_for_repeated_subjects(tmp_path):
    def patients(log):
        log["results"]["scores"] = []
        log["samples"] = [
            {"id": i, "epoch": 1, "input": str(i), "metadata": {"patient_id": i // 5}}
            | {"scores": {"match": {"value": "CI"[i // 5 % 2]}}}
            for i in range(300)
        ]

    log = inspect_log(tmp_path, change=patients)
    with pytest.raises(ValueError, match=r"--group metadata\.patient_id"):
        audit_files(log)
    assert audit_files(log, group="metadata.patient_id").overall.n == 60


def test_runs_of_one_model_are_compared_or_averaged_on_request(tmp_path):
    logs = [inspect_log(tmp_path, name) for name in ("old", "new")]
    assert mean_score(audit_files(logs, model_column="file"), "old.json") == 1
    assert audit_files(logs, accept="file").overall.n == 4


def test_every_storage_of_a_log_reads_alike(tmp_path, monkeypatch):
    source = INSPECT / "odd/plain.json"
    log = json.loads(source.read_text())
    with zipfile.ZipFile(tmp_path / "old.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for sample in log.pop("samples"):
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
        archive.writestr("reductions.json", json.dumps(log.pop("reductions")))
        archive.writestr("header.json", json.dumps(log))
    monkeypatch.setattr(inspect_files, "_PIECE", 7)
    assert audit_files(tmp_path / "old.eval").claims == audit_files(source).claims


@pytest.mark.parametrize("log", ["odd/plain.json", "pair/baseline_times.eval"])
def test_a_file_that_was_cut_short_stops(tmp_path, log):
    (cut := tmp_path / Path(log).name).write_bytes((INSPECT / log).read_bytes()[:-300])
    with pytest.raises(ValueError, match="not a whole Inspect log"):
        audit_files(cut)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda samples: samples[:-1], "holds 7 samples .* counts 8"),
        (lambda samples: [s | {"doc_hash": "0"} for s in samples], "different questions"),
        (lambda samples: [s | {"acc": 1} for s in samples], "reports 0.75"),
    ],
)
def test_changed_samples_of_the_harness_stop(pair, change, message):
    rewrite(next(pair.glob("*candidate/samples_times*")), change)
    with pytest.raises(ValueError, match=message):
        audit_files(pair)


def test_the_log_says_that_lower_is_better(pair):
    for results in pair.glob("*/results*"):
        results.write_text(results.read_text().replace('"acc": true', '"acc": false'))
    assert mean_score(audit_files(pair), "org/candidate", "times") == 0.25
    with pytest.raises(ValueError, match="--loss acc"):
        audit_files(pair, correct="acc")


def test_older_samples_name_no_filter(tmp_path):
    folder = shutil.copytree(HARNESS / "odd/filters", tmp_path / "old")
    newer = ("filter", "metrics")
    rewrite(
        next(folder.glob("samples*")),
        lambda samples: [{key: s[key] for key in s if key not in newer} for s in samples],
    )
    certificate = audit_files(folder, correct="exact_match", where="filter=flexible")
    assert certificate.overall.observed == 3 / 8


def test_a_replay_checks_every_file(cli, pair):
    samples = sorted(pair.glob("*/samples*"))
    assert cli("audit", *samples, "--slice", "doc.level", "--out", "run").status == 0
    stored = Path("run/certificate.json").read_text()
    assert all(hashlib.sha256(f.read_bytes()).hexdigest() in stored for f in pair.glob("*/*"))
    assert cli("verify", "run", "--data", *samples[::-1]).status == 0
    assert cli("verify", "--data", pair, "run").status == 0
    assert "not among the files" in cli("verify", "run", "--data", *samples[1:]).err
    results = next(pair.glob("*/results*"))
    assert "replace the input" in cli("audit", *samples, "--table", results, "--force").err
    results.write_text(results.read_text() + " ")
    changed = cli("verify", "run", "--data", pair)
    assert changed.status == 1
    assert results.name in changed.err


def test_a_table_for_each_model_joins_on_the_item(cli):
    old = pd.DataFrame({"id": range(40), "ok": [1, 0, 1, 1] * 10})
    new = old.assign(ok=[1, 1, 1, 0, 1] * 8)
    Path("in").mkdir()
    old.to_csv("in/old.csv", index=False, sep=";")
    new[::-1].to_parquet("new.parquet")
    files = ["in/old.csv", "new.parquet"]
    joined = audit_files(files, correct="ok", item="id")
    assert joined.claims == audit(correct=pd.DataFrame({"new": new.ok, "old": old.ok})).claims
    assert "--item" in cli("audit", *files, "--correct", "ok").err
    assert cli("audit", *files, "--correct", "ok", "--item", "id", "--out", "run").status == 0
    assert cli("verify", "run", "--data", "in", "new.parquet").status == 0
    new[1:].to_csv("in/new.csv", index=False)
    with pytest.raises(ValueError, match="'new' has no row for item '0'"):
        audit_files("in", correct="ok", item="id")


def test_a_field_of_another_type_is_damage(tmp_path):
    log = json.loads((INSPECT / "odd" / "plain.json").read_text())
    log["eval"]["model"] = ["one", "two"]
    (tmp_path / "edited.json").write_text(json.dumps(log))
    with pytest.raises(ValueError, match="not a whole Inspect log"):
        audit_files(tmp_path / "edited.json")
    samples = next(shutil.copytree(HARNESS / "odd" / "limited", tmp_path / "run").glob("samples*"))
    samples.write_text(samples.read_text().replace('"filter": "none"', '"filter": ["none"]'))
    with pytest.raises(ValueError, match="not one whole sample"):
        audit_files(tmp_path / "run", correct="acc")
