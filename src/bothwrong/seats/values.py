"""Item fields as queries and schemas need them."""

import json
import re
from typing import Any

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


def typed(value: Any) -> Any:
    """A CSV file has only text, and "12" never equals 5 + 7. A code such as 007 stays text."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        return json.loads(value.strip())
    return value
