"""The headings under which ``--help`` lists options, in their order."""

from cyclopts import Group, Parameter


def _heading(title: str) -> Parameter:
    return Parameter(group=Group.create_ordered(title))


COLUMNS = _heading("The columns")
ROWS = _heading("Which rows count")
GOAL = _heading("The goal")
GUESSES = _heading("Your guesses")
REPLAY = _heading("Replaying the run")
MODEL = _heading("The model")
MODEL_FILE = _heading("A model file")
CLAIMS = _heading("What to claim")
SCORES = _heading("Scores")
NUMBERS = _heading("Predicted numbers")
SLICES = _heading("Slices")
COMPARISON = _heading("Comparing models")
JUDGE = _heading("A judge, and drawing rows to label")
CONFIDENCE = _heading("Confidence")
GATES = _heading("Gates")
STATE = _heading("Resuming")
RUNNING = _heading("Running")
OUTPUT = _heading("Output")
