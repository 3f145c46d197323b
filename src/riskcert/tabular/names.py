"""What a column's name suggests about its cells."""

import re

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|mrn)($|[\W_])|^(index|idx|row|key|#|no\.?|unnamed\W+\d+)$)"
    r"|[a-z](Id|ID)$"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+|#")
_SUBJECT = (
    "patient|subject|subj|participant|person|individual|respondent|user|customer|cust|client|"
    "member|employee|student|donor|animal|household|account|speaker|author|player"
)
_ID = "id|uid|uuid|guid|mrn|ssn|identifier|[epst]id|u?subjid|seqn|(?:record|case|study)id"
_NUMBER = "id|no|nr|nbr|num|number|name|code|key|ref|#"
_SUBJECT_NAME = re.compile(
    rf"(?:.* )?(?:{_ID}|(?:{_SUBJECT}|pat|pt|child) ?(?:{_NUMBER}))(?: (?:\d+|hash|{_NUMBER}))?"
    rf"|id .*|{_SUBJECT}"
)
# The id of one of these is a category's code, and names nobody.
_CATEGORY = re.compile(
    r"\b(?:class|label|target|category|cat|type|kind|status|level|topic|genre|language|country"
    r"|region|state|gender|sex|race|colou?r|month|weekday|season|source|disposition|diagnosis)\b"
)
_DATE_NAME = re.compile(
    r"(?<!to )\b(?:date|datetime|timestamp|time stamp|unix|dob)\b| at$|^(?:ts|time|created)$"
)


def is_subject_name(name: str) -> bool:
    """Tell whether a column is named like the id of a person or thing: patient, USUBJID, doc_id."""
    words = _words(name)
    return bool(_SUBJECT_NAME.fullmatch(words)) and not _CATEGORY.search(words)


def is_id_name(name: str) -> bool:
    """Tell whether a column is named like an id of any kind, or like a row number."""
    return bool(ID_NAME.search(name)) or is_subject_name(name)


def is_date_name(name: str) -> bool:
    """Tell whether a column is named like a moment: visit_date, timestamp, created_at."""
    return bool(_DATE_NAME.search(_words(name)))


def _words(name: str) -> str:
    """``PatientID`` and ``patient_id`` both give "patient id"."""
    return " ".join(_WORD.findall(name)).lower()
