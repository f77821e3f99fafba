"""A JSON Schema as a critic: what does not validate is a defect."""

import json
from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from bothwrong.seats import scripts
from bothwrong.seats.exchange import Reply, Request, Seat
from bothwrong.seats.sources import schema_document
from bothwrong.seats.spec import SeatSpec
from bothwrong.seats.values import typed


class SchemaSeat(Seat):
    def __init__(self, spec: SeatSpec) -> None:
        super().__init__(spec)
        schema = schema_document(spec)
        if not isinstance(schema, dict):
            raise scripts.cannot_start(spec, "Its schema must be a JSON object.")
        kind = validator_for(schema, default=Draft202012Validator)
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            problem = f"Its schema is invalid at {error.json_path}: {error.message}."
            raise scripts.cannot_start(spec, problem) from error
        # With an empty registry, a $ref is never fetched.
        self._validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
        self._properties = schema.get("properties", {})

    async def ask(self, request: Request) -> Reply:
        try:
            error = best_match(self._validator.iter_errors(self._instance(request.item)))
        except json.JSONDecodeError as not_json:
            return _verdict("defect", f"Not JSON: {not_json}")
        except RecursionError:
            return scripts.failed("The item or the schema is nested too deeply.")
        except Unresolvable as missing:
            problem = f"Its schema refers to '{missing.ref}', which must be in the same file."
            raise scripts.cannot_start(self.spec, problem) from missing
        if error is None:
            return _verdict("clean", "It validates.")
        return _verdict("defect", f"{error.json_path}: {error.message}")

    def _instance(self, item: Mapping[str, Any]) -> Any:
        """A lone field is the document, unless the schema names it. Several make one object."""
        if len(item) == 1 and not item.keys() & self._properties:
            (value,) = item.values()
            is_text = not isinstance(value, str) or self._wants("string", self._validator.schema)
            return value if is_text else json.loads(value)
        present = {name: value for name, value in item.items() if value is not None}
        return {name: self._field(name, value) for name, value in present.items()}

    def _field(self, name: str, value: Any) -> Any:
        """A cell of a CSV file is text, whatever it stands for."""
        rules = self._properties.get(name)
        if not isinstance(value, str) or self._wants("string", rules):
            return value
        try:
            is_structured = any(self._wants(kind, rules) for kind in ("array", "object", "boolean"))
            return json.loads(value) if is_structured else typed(value)
        except json.JSONDecodeError:
            return value

    @staticmethod
    def _wants(kind: str, rules: Any) -> bool:
        return isinstance(rules, dict) and kind in rules.get("type", ())


def _verdict(verdict: str, why: str) -> Reply:
    return Reply(json.dumps({"verdict": verdict, "why": why}))
