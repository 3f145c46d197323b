"""Which columns are free text, and what the checks of a table make of repeated messages."""

import uuid

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.texts import messages

from riskcert import CertifiedClassifier, CertifiedRegressor
from riskcert.tabular.checks import AssumptionError, screen
from riskcert.tabular.columns import ColumnTypes

ROWS = 120


def drawn(units, count, joiner=" "):
    generator = np.random.default_rng(0)
    return [joiner.join(generator.choice(units, count)) for _ in range(ROWS)]


def words(letters, length=4):
    return drawn(list(letters), length, "")


NAMES = [name.title() for name in drawn(words("aeilmnor"), 2)]
TEXTS = {
    "message": drawn(words("aeilmnor"), 7),
    "query": drawn(words("aeilmnor"), 2),
    "subject": drawn(words("aeilmnor"), 4),
    "mostly a stock answer": ["ok"] * 80 + drawn(words("aeilmnor"), 6)[:40],
    "mostly blank": [None] * 100 + drawn(words("aeilmnor"), 6)[:20],
    "one is a number": ["645", *drawn(words("aeilmnor"), 6)[1:]],
    "Chinese": words("天气很好今明我们去公园", 12),
    "Thai": words("กขคงจดตนมาี", 25),
    "Hindi": drawn(words("कमलनरसािे"), 6),
    "Arabic": drawn(words("ابتجدرسم"), 6),
    "emoji": words("😀😡👍👎🎉🔥❤", 4),
    "a declared category": pd.Categorical(drawn(words("aeilmnor"), 7)),
}
IDS = {
    "token": [str(uuid.uuid5(uuid.NAMESPACE_OID, str(row))) for row in range(ROWS)],
    "digest": words("0123456789abcdef", 40),
    "contact": [f"{word}@mail.example" for word in words("aeilmnor", 8)],
    "sender": [f"{name} <{name[:4]}@mail.example>" for name in NAMES],
    "link": [f"https://site.example/{word}" for word in words("aeilmnor", 8)],
    "page": [f"https://site.example/{word}" for word in words("天气很好今明我们去公园", 12)],
    "who": NAMES,
    "patient_name": [name.title() for name in drawn(words("aeilmnor"), 4)],
    "order": [f"Order no {row}-{row * 7}" for row in range(ROWS)],
    "plate": [f"AB {1000 + 7 * row} CD" for row in range(ROWS)],
}


def judged(name, cells):
    return ColumnTypes.infer(pd.DataFrame({name: cells}), texts=True, vectors=True)


@pytest.mark.parametrize("name", TEXTS)
def test_free_text_is_found_in_any_script(name):
    assert judged(name, TEXTS[name]).blocks.texts == [name]


@pytest.mark.parametrize("name", IDS)
def test_ids_hashes_addresses_and_names_remain_ids(name):
    types = judged(name, IDS[name])
    assert (types.ids, types.blocks) == ([name], None)


def test_a_few_long_answers_remain_a_category():
    types = judged("answer", drawn(TEXTS["message"][:12], 1))
    assert (list(types.levels), types.blocks) == (["answer"], None)


def test_only_lists_of_one_length_are_vectors():
    vectors = np.random.default_rng(0).normal(size=(ROWS, 3)).tolist()
    assert judged("image", [None, *vectors[1:]]).blocks.vectors == {"image": 3}
    assert judged("image", [[], np.empty(0), *vectors[2:]]).blocks.vectors == {"image": 3}
    assert judged("image", [[1.0], *vectors[1:]]).blocks is None


def checked(table):
    return screen(table.drop(columns="label"), table["label"], features=["text"])


@pytest.mark.parametrize("sort", [False, True])
def test_common_messages_are_not_subjects(sort):
    table = messages(600)
    common = table[:60].sample(300, replace=True, weights=1 / np.arange(1, 61), random_state=0)
    table = pd.concat([table, common], ignore_index=True)
    assert not checked(table.sort_values("text") if sort else table).warnings


def test_oversampled_messages_stop_the_run():
    table = messages(600)
    rare = table[table["label"] == "bad"][:60]
    copies = rare.sample(240, replace=True, random_state=0)
    with pytest.raises(AssumptionError, match="copies of each other"):
        checked(pd.concat([table[table["label"] == "good"], rare, copies], ignore_index=True))


def test_a_row_for_each_annotator_stops_the_run():
    table = messages(200)
    with pytest.raises(AssumptionError, match="--group text"):
        checked(pd.concat([table.assign(annotator=name) for name in "abc"], ignore_index=True))


def holding(kind, labels):
    """A column with the labels, which are numbers, hidden in its cells."""
    if kind == "vector":
        noise = np.random.default_rng(1).normal(size=(ROWS, 150))
        return list(np.insert(noise, 120, labels, axis=1))
    marks = np.array([" Paid.", " DENIED", " open"] if kind == "message" else list("准拒等"))
    return [text + mark for text, mark in zip(TEXTS[kind], marks[labels], strict=True)]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", ["message", "Chinese", "vector"])
def test_a_label_inside_a_text_or_vector_is_noticed(kind, classes):
    generator, model = np.random.default_rng(0), CertifiedClassifier()
    labels = generator.integers(classes, size=ROWS)
    X = pd.DataFrame({"note": holding(kind, labels), "size": generator.normal(size=ROWS)})
    with pytest.raises(
        AssumptionError, match=r"'note' restates the label: it has an? (word|entry)"
    ):
        model.fit(X, labels)
    assert "Possible leak: 'note'" in model.check_table(X[["note"]], labels).warnings[0]
    assert CertifiedClassifier(accept=["note"]).check_table(X, labels).accepted
    assert not model.check_table(X, generator.permutation(labels)).warnings


def test_a_label_inside_a_sparse_matrix_is_noticed():
    labels = np.random.default_rng(0).integers(2, size=ROWS)
    noise = np.random.default_rng(1).random((ROWS, 300)) < 0.05
    leaking = sparse.csr_array(np.column_stack([noise, labels]))
    assert "Possible leak" in CertifiedClassifier().check_table(leaking, labels).warnings[0]
    assert not CertifiedClassifier().check_table(sparse.csr_array(noise), labels).warnings


def test_a_number_inside_a_vector_is_noticed():
    numbers, sizes = np.random.default_rng(0).normal(size=(2, ROWS))
    X = pd.DataFrame({"note": holding("vector", 3 * numbers), "size": sizes})
    with pytest.raises(AssumptionError, match="has an entry"):
        CertifiedRegressor().fit(X, numbers)
