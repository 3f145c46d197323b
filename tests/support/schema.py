"""The shipped schema of a certificate. ``jsonschema.validate`` would check it anew at each call."""

import json
from importlib.resources import files

from jsonschema.validators import validator_for

SCHEMA = json.loads((files("riskcert.certificate") / "schema.json").read_bytes())
VALIDATOR = validator_for(SCHEMA)(SCHEMA)
