import numpy as np
import pytest

from riskcert.tabular.labels import (
    MISSING,
    LabelBook,
    check_labels,
    find_positive,
    missing_labels,
    tidy_labels,
)


def compare(truth, predictions, exact=False):
    book = LabelBook(exact)
    right = book.truth(truth) == book.predicted(predictions)
    book.check()
    return right.tolist(), book


def test_na_is_a_label_among_words_only():
    assert missing_labels(["NA", "EU", " ", None]).tolist() == [False, False, True, True]
    assert tidy_labels(["NA", "1.0", "0", "?"]).tolist() == ["", "1", "0", ""]


def test_missing_labels_and_case_clashes_are_refused():
    with pytest.raises(ValueError, match=r"'sick' has no label .* line 3"):
        check_labels([1, np.nan], "sick", lambda position: f"line {position + 2}")
    with pytest.raises(ValueError, match="'Yes' and 'yes'"):
        check_labels(["Yes", "no", "yes"])
    with pytest.raises(ValueError, match="--exact"):
        compare(["Yes", "yes"], ["yes", "yes"])


def test_other_spellings_match_and_are_counted_unless_exact():
    truth, predictions = ["1", "Yes", "no", "no"], ["1.0", " yes", "no", ""]
    right, book = compare(truth, predictions)
    assert (right, book.respelled, book.names) == ([True, True, True, False], 2, ["1", "Yes", "no"])
    right, book = compare(truth, predictions, exact=True)
    assert (right, book.respelled) == ([False, False, True, False], 0)


def test_codes_last_across_batches():
    book = LabelBook()
    assert book.truth([0, 1]).tolist() == [0, 1]
    assert book.truth(["NA", "1.0", ""]).tolist() == [MISSING, 1, MISSING]
    assert book.predicted([True, False]).tolist() == [1, 0]


@pytest.mark.parametrize("predictions", [["no", "yes"] * 3, [-1, 1] * 3, np.linspace(0.1, 0.9, 6)])
def test_another_vocabulary_is_refused(predictions):
    with pytest.raises(ValueError, match=r"Recode|scores"):
        compare([0, 1] * 3, predictions)


def test_a_model_may_be_always_wrong_or_predict_a_new_class():
    assert compare([1, 1], [0, 0])[0] == [False, False]
    assert compare(["a", "b"], ["a", "c"])[1].names == ["a", "b", "c"]


def test_the_positive_label_is_found_but_never_guessed():
    assert find_positive(np.array([0.0, 1.0]), "1") == 1.0
    assert find_positive(["benign", "Malignant"], "malignant") == "Malignant"
    for positive in (None, "sick"):
        with pytest.raises(ValueError, match="'benign', 'malignant'"):
            find_positive(["benign", "malignant"], positive)
