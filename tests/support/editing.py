"""Edit a stored certificate and recompute its bounds, so that only the edit is wrong."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

from riskcert import Certificate

FIXTURES = Path(__file__).parents[1] / "fixtures"
DELETE = object()


def edited(path, changes):
    """``changes`` maps places such as "claims.0.share" to a value, a function of it, or DELETE."""
    document = json.loads(Path(path).read_bytes())
    for place, change in changes.items():
        *outer, key = (int(part) if part.isdigit() else part for part in place.split("."))
        holder = reduce(getitem, outer, document)
        if change is DELETE:
            del holder[key]
        else:
            holder[key] = change(holder[key]) if callable(change) else change
    read = Certificate.from_json(json.dumps(document))
    # Restating at another delta and back recomputes every bound.
    return read.as_one_of(1, read.delta / 2).as_one_of(1, read.delta)
