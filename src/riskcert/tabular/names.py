"""What a column's name suggests about its cells."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+|#")
_SUBJECT = (
    "patient|subject|subj|participant|person|individual|respondent|user|customer|cust|"
    "client|member|employee|student|donor|animal|household|account|speaker|author|player"
)
_ID = "id|ids|uid|uuid|guid|mrn|ssn|identifier|[epst]id|u?subjid|seqn|[a-z]*(?:record|case|study)id"
_NUMBER = "id|no|nr|nbr|num|number|name|code|key|ref|#"
_SUBJECT_NAME = re.compile(
    rf"(?:.* )?(?:{_ID}|(?:{_SUBJECT}|pat|pt|child) ?(?:{_NUMBER}))(?: \d+| hash| code| no| number)?"
    rf"|(?:{_ID}) .*|(?:{_SUBJECT}|username)"
)
# The id of one of these is a category's code, and names nobody.
_CATEGORY = re.compile(
    r"\b(?:class|label|target|category|cat|type|kind|status|level|topic|genre|language|country"
    r"|region|state|gender|sex|race|colou?r|month|weekday|season|source|disposition|diagnosis)\b"
)
_ROW_NAME = re.compile(r"index|idx|row|key|#|no|unnamed \d+")


def is_subject_name(name: str) -> bool:
    """Tell whether a column is named like the id of a person or thing: patient, USUBJID, doc_id."""
    words = _words(name)
    return bool(_SUBJECT_NAME.fullmatch(words)) and not _CATEGORY.search(words)


def is_id_name(name: str) -> bool:
    """Tell whether a column is named like an id of any kind, or like a row number."""
    words = _words(name)
    return bool(_SUBJECT_NAME.fullmatch(words) or _ROW_NAME.fullmatch(words))


def _words(name: str) -> str:
    """``PatientID`` and ``patient_id`` both give "patient id"."""
    return " ".join(_WORD.findall(name)).lower()
