import numpy as np
import pandas as pd
import pytest
from support import studies
from support.patients import features_and_labels

from riskcert.tabular.checks import AssumptionError, Watch, named_index, screen

X, Y = features_and_labels()
ILL, ROW = Y == "ill", np.arange(len(Y))
REPEATED = [studies.visits, studies.weekly, studies.sorted_by_outcome]


def check(table, **options):
    columns = table.drop(columns="died").reset_index(drop=True)
    return screen(columns, table["died"].to_numpy(), features=columns.columns, **options)


def warnings_of(table, y=Y, **options):
    return screen(table, y, features=table.columns, **options).warnings


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("study", REPEATED)
def test_repeated_subjects_are_found_under_any_name(study, shuffled, as_text):
    table = study().sample(frac=1, random_state=0) if shuffled else study()
    with pytest.raises(AssumptionError, match=r"Column 'k' .*--group k .*--accept k "):
        check(table.astype(str) if as_text else table)


@pytest.mark.parametrize("study", REPEATED)
def test_a_group_or_the_users_word_lets_them_pass(study):
    table = study()
    assert check(table, groups=table["k"]).provenance() == {}
    (entry,) = check(table, accept=["k"]).accepted
    assert entry["column"] == "k"
    assert "independent" in entry["assumption"]


def test_a_wrong_group_or_acceptance_does_not():
    table = studies.visits()
    with pytest.raises(AssumptionError, match="'k'"):
        check(table, accept=["marker"])
    with pytest.raises(AssumptionError, match="Such groups are not independent"):
        check(table, groups=np.arange(len(table)) % 400)


def test_a_trait_gives_subjects_away_without_their_id():
    with pytest.raises(AssumptionError, match="Column 'age'"):
        check(studies.visits().drop(columns="k"))


def test_a_named_index_is_looked_at():
    table = studies.visits().set_index("k")
    with pytest.raises(AssumptionError, match="Column 'k'"):
        screen(named_index(table["died"]), table["died"])


def questionnaire(rows=300):
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(1, 6, (rows, 10))).add_prefix("q")
    return answers.assign(died=(rng.random(rows) < 0.15).astype(int))


@pytest.mark.parametrize("table", [questionnaire(), studies.independent(300)])
def test_copies_of_rows_stop_the_run(table):
    rare = table[table["died"] == table["died"].value_counts().idxmin()]
    for copied in (pd.concat([table] * 2), pd.concat([table, rare, rare])):
        numbered = copied.assign(number=np.arange(len(copied)))
        with pytest.raises(AssumptionError, match="copies of each other") as stop:
            check(numbered)
        assert "copies" in check(numbered, accept=[stop.value.column]).accepted[0]["assumption"]
        assert check(numbered, groups=copied.index).provenance() == {}


def test_rows_that_repeat_by_nature_do_not():
    table = questionnaire(3_000)[["q0", "q1", "q2", "q3"]]
    one_hot = pd.get_dummies(table.astype(str))
    for narrow in (table, one_hot):
        assert check(narrow.assign(died=table["q0"] + table["q1"] > 6)).provenance() == {}


def test_people_named_in_words_are_subjects():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(30), 40)
    names = [chr(65 + number // 8) + chr(97 + number % 8) for number in person]
    with pytest.raises(AssumptionError, match="'x'"):
        check(pd.DataFrame({"x": names, "died": (rng.random(30) < 0.5)[person]}))


def test_days_written_as_numbers_are_no_subjects():
    days = pd.date_range("2022-01-01", periods=200).repeat(5)
    table = pd.DataFrame({"day": days.strftime("%Y%m%d").astype(int), "weekday": days.day_of_week})
    assert check(table.assign(died=np.random.default_rng(0).integers(0, 2, 1000))).warnings == []


def test_independent_rows_are_never_stopped():
    for seed in range(40):
        table = studies.independent(seed=seed)
        assert check(table).provenance() == {}
        assert check(table.assign(died=table["age"] // 12 % 2)).provenance() == {}


@pytest.mark.parametrize("name", ["topic", "subject", "x"])
@pytest.mark.parametrize("spell", ["topic {}".format, lambda n: chr(65 + n // 8) + chr(97 + n % 8)])
def test_a_topic_with_many_rows_is_no_subject(name, spell):
    rng, topic = np.random.default_rng(0), np.repeat(np.arange(57), 250)
    right = rng.random(len(topic)) < rng.uniform(0.3, 0.95, 57)[topic]
    assert not check(pd.DataFrame({name: list(map(spell, topic)), "died": right})).accepted


def test_a_few_people_with_many_rows_are_subjects():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(20), 200)
    right = rng.random(len(person)) < rng.uniform(0.5, 0.95, 20)[person]
    with pytest.raises(AssumptionError, match="'participant'"):
        check(pd.DataFrame({"participant": person, "died": right}))


def test_another_spelling_of_many_classes_is_no_subject():
    label = np.random.default_rng(0).integers(0, 300, 3_000)
    columns = pd.DataFrame({"x": [f"n{number * 7 % 300}" for number in label]})
    assert screen(columns, label).provenance() == {}


@pytest.mark.parametrize("values", [ROW // 8, np.maximum(ROW, 3), ROW * 7 % 60])
def test_a_telling_name_with_no_sign_is_a_warning(values):
    table = X.assign(**{"Patient ID": values})
    assert "'Patient ID' repeat" in warnings_of(table)[0]
    assert warnings_of(table, groups=values) == []
    assert warnings_of(X.assign(patient_id=ROW)) == []


def test_luck_seldom_passes_for_a_sign_even_with_a_rare_label():
    rng, stops = np.random.default_rng(0), 0
    for _ in range(300):
        columns = pd.DataFrame({"patient": rng.integers(0, 60, 300)})
        try:
            screen(columns, rng.random(300) < rng.choice([0.02, 0.5]))
        except AssumptionError:
            stops += 1
    assert stops <= 2


def test_subjects_far_apart_in_a_long_table_are_found_however_it_is_cut():
    rng, subjects = np.random.default_rng(0), 40_000
    subject = np.tile(rng.permutation(subjects), 2)
    table = pd.DataFrame({"k": subject, "y": (rng.random(subjects) < 0.3)[subject]})
    kept = []
    for size in (7_001, 100_000):
        watch = Watch(kept=["y"])
        for start in range(0, len(table), size):
            watch.add(table[start : start + size])
        kept.append([frame.index.tolist() for frame, _ in watch.excerpts()])
        with pytest.raises(AssumptionError, match="'k'"):
            watch.screen(lambda rows: rows["y"])
    assert kept[0] == kept[1]
    assert sum(map(len, kept[0])) < len(table) / 2


@pytest.mark.parametrize(
    "column",
    [
        Y,
        ~ILL,
        np.where(ROW % 7 == 0, np.nan, 2.0 * ILL),
        np.where(ILL, np.array(["heart", "lung", "liver"])[ROW % 3], ""),
        np.where(ILL, np.array(["heart", "lung", "liver"])[ROW % 3], "NA"),
        np.where(ILL, np.nan, ROW / 7),
        np.where(ILL & (ROW > 3), np.char.add("cause ", (ROW % 16).astype(str)), ""),
        np.where(ILL, 3 + ROW % 20, 0),
        np.where(ILL, 1 + ROW % 2, 4 + ROW % 2),
    ],
)
def test_a_column_that_restates_the_label_stops_unless_accepted_or_no_feature(column):
    table = X.assign(chapter=column)
    with pytest.raises(AssumptionError, match=r"'chapter' .*--drop chapter .*--accept chapter"):
        warnings_of(table)
    found = screen(table, Y, features=table.columns, accept=["chapter"])
    assert "known whenever a prediction is needed" in found.accepted[0]["assumption"]
    assert screen(table, Y, features=X.columns).provenance() == {}


def test_a_leak_is_found_among_thousands_of_columns():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(len(Y), 2_000))).add_prefix("c")
    for leak in (ILL * 1.0, table["c0"].where(ILL)):
        with pytest.raises(AssumptionError, match="'c1500'"):
            warnings_of(table.assign(c1500=leak))


@pytest.mark.parametrize(
    "column", [ILL + ROW / 300, np.where(ILL ^ (ROW < 4), "given", "withheld")]
)
def test_a_column_that_all_but_tells_the_label_is_a_warning(column):
    (note,) = warnings_of(X.assign(treatment=column))
    assert "'treatment' alone" in note


@pytest.mark.parametrize(
    "written",
    [
        lambda ids: ids.astype("float16"),
        lambda ids: ids.astype(pd.SparseDtype(int)),
        lambda ids: ids.map(lambda number: b"\xff%d" % number),
    ],
)
def test_subjects_are_followed_through_a_long_table_in_any_type(written):
    ids = pd.Series(np.random.default_rng(0).integers(1, 2_000, 21_000))
    watch = Watch(kept=["y"])
    watch.add(pd.DataFrame({"k": written(ids), "y": 0}))
    _, (followed, only) = watch.excerpts()
    assert only == ["k"]
    assert followed.index[-1] > 20_000
    assert ids[followed.index].duplicated().any()


def test_stray_labels_are_named():
    (note,) = warnings_of(X, np.where(ROW == 0, "il", Y))
    assert "'il'" in note


def test_a_test_with_a_few_questions_on_each_topic_runs():
    rng, topic = np.random.default_rng(0), np.repeat(np.arange(57), 20)
    words = [chr(65 + number // 8) + chr(97 + number % 8) for number in topic]
    right = rng.random(len(topic)) < rng.uniform(0.3, 0.95, 57)[topic]
    assert not check(pd.DataFrame({"subject": words, "field": topic // 15, "died": right})).accepted


@pytest.mark.parametrize("numeric", [False, True])
def test_a_table_with_no_rows_shows_nothing(numeric):
    empty = pd.DataFrame({"a": [], "b": []})
    found = screen(empty, np.empty(0), features=["a", "b"], accept=["a"], numeric=numeric)
    assert (found.warnings, [entry["column"] for entry in found.accepted]) == ([], ["a"])
