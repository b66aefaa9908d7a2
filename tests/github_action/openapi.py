"""Checks requests and replies against GitHub's own description of its API."""

import json
import re
from pathlib import Path

from jsonschema import Draft4Validator

DATA = Path(__file__).parent / "data"


def _as_json_schema(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema says "or null"."""
    return {"anyOf": [node, {"type": "null"}]} if node.get("nullable") is True and node.pop("nullable") else node


DESCRIPTION = json.loads((DATA / "openapi.json").read_text(), object_hook=_as_json_schema)


def resolved(node):
    while "$ref" in node:
        kind, name = node["$ref"].split("/")[2:]
        node = DESCRIPTION["components"][kind][name]
    return node


def faults(value, schema):
    validator = Draft4Validator({**schema, "components": DESCRIPTION["components"]})
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


def completed(value, schema):
    """`value` with a blank for each field that the schema requires and it lacks."""
    schema = resolved(schema)
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return None if value is None and {"type": "null"} in choices else completed(value, choices[0])
    if schema.get("type") == "array":
        return [completed(item, schema["items"]) for item in value or []]
    if schema.get("type") == "object":
        fields, known = dict.fromkeys(schema.get("required", [])) | (value or {}), schema.get("properties", {})
        return {name: completed(field, known[name]) if name in known else field for name, field in fields.items()}
    if value is not None:
        return value
    return schema["enum"][0] if "enum" in schema else {"integer": 0, "boolean": False}.get(schema.get("type"), "")


class Operation:
    def __init__(self, method, path):
        for template, methods in DESCRIPTION["paths"].items():
            match = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template), path)
            if match and method.lower() in methods:
                self.spec = methods[method.lower()]
                self.name = re.sub(r"\W", "_", self.spec["operationId"])
                self.numbers = [int(value) for key, value in match.groupdict().items() if key not in ("owner", "repo")]
                return
        raise LookupError(f"{method} {path} is not in the description")

    def request_faults(self, query, body):
        allowed = {p["name"]: p["schema"] for p in map(resolved, self.spec.get("parameters", [])) if p["in"] == "query"}
        typed = {name: int(value) if name in ("page", "per_page") else value for name, value in query.items()}
        found = faults(typed, {"properties": allowed, "additionalProperties": False})
        if "requestBody" in self.spec:
            schema = self.spec["requestBody"]["content"]["application/json"]["schema"]
            found += faults(body, {**schema, "additionalProperties": False})
        return found

    def reply_schema(self, status):
        """The description leaves out errors that any request may get, such as 401 and 502."""
        reply = resolved(self.spec["responses"].get(str(status), {}))
        if status < 300 or "content" in reply:
            return reply["content"]["application/json"]["schema"]
        return {"$ref": "#/components/schemas/basic-error"}
