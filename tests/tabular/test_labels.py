import numpy as np
import pytest

from riskcert.tabular.labels import check_classes, check_labels, find_positive, unlabelled_rows


def test_a_mark_among_numbers_is_missing():
    labels = ["NA", "1", "0", "?", "none", " ", None]
    missing = unlabelled_rows(labels, "y", skip=True)
    assert missing.tolist() == [True, False, False, True, True, True, True]


@pytest.mark.parametrize(
    "mark", ["NA", " NA", "N/A", "nan", "NULL", "<NA>", "\\N", "#N/A", "?", "-"]
)
def test_a_mark_among_words_waits_for_the_users_word(mark):
    labels = ["ill", mark, "none", "well"]
    with pytest.raises(ValueError, match=r"position 1.*--accept 'y'.*--skip-unlabelled"):
        unlabelled_rows(labels, "y", skip=False)
    assert unlabelled_rows(labels, "y", skip=True).tolist() == [False, True, False, False]
    assert not unlabelled_rows(labels, "y", skip=True, accept=["Y"]).any()


@pytest.mark.parametrize("labels", [["None", "mild"], ["Na", "K"], ["+", "-"], ["none"]])
def test_ordinary_words_are_labels(labels):
    assert not unlabelled_rows(labels, "y", skip=False).any()


def test_missing_labels_and_lookalikes_are_refused():
    with pytest.raises(ValueError, match=r"'sick' has no label .* line 3"):
        unlabelled_rows([1, np.nan], "sick", lambda position: f"line {position + 2}", skip=False)
    with pytest.raises(ValueError, match="'Yes' and 'yes', which differ only in letter case"):
        check_labels(["Yes", "no", "yes"])
    with pytest.raises(ValueError, match="give it another name"):
        check_labels(["NA", "EU"])
    with pytest.raises(ValueError, match="'yes' and 'yes '"):
        check_classes(["yes", "no", "yes "])
    with pytest.raises(ValueError, match="mix text with other values"):
        check_classes([0, "a", 0])


def test_the_positive_label_is_found_but_never_guessed():
    assert find_positive(np.array([0.0, 1.0]), "1") == 1.0
    assert find_positive(["benign", "Malignant"], "malignant") == "Malignant"
    assert find_positive(["250.1", "250.10"], "250.10") == "250.10"
    for positive in (None, "250.100"):
        with pytest.raises(ValueError, match=r"'250\.1', '250\.10'"):
            find_positive(["250.1", "250.10"], positive)
