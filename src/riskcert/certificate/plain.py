"""Values as JSON holds them."""

import json
from typing import Any


def plain(value: Any) -> Any:
    """A deep copy in JSON's own types, so that a certificate equals its stored form."""
    return json.loads(json.dumps(value, allow_nan=False, default=lambda array: array.tolist()))
