"""Additions to the OpenAPI document: published schema names, errors and runnable examples."""

import json
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from seedgrade.bulk.exporters.spreadsheets import MEDIA_TYPES
from seedgrade.catalog import Catalog
from seedgrade.http.problems import ProblemDocument

_SCHEMAS = "#/components/schemas/"
# Generated clients depend on the schema names, so these differ from their classes' names.
_PUBLISHED_SCHEMA_NAMES = {
    "CopyFlag": "Flag",
    "ExtensionInput": "ExtensionBody",
    "HistogramBin": "Band",
    "ImportIssue": "Problem",
    "ManualAnswer": "Script",
    "MemberCredentials": "Invitation",
    "PartDescription": "Question",
    "PartStatistics": "PartFigures",
    "PolicyInput": "PolicyBody",
    "PrincipalSummary": "Me",
    "RegradeResult": "Regrade",
    "ResendResult": "Resent",
    "RoleConflict": "Insider",
    "RosterSyncResult": "Synced",
    "ScoreChange": "Change",
    "StudentAssignment": "Desk",
    "StudentIdentity": "Person",
}
_ANSWERS = {
    "type": "object",
    "required": ["answers"],
    "properties": {
        "answers": {
            "type": "object",
            "description": "Any subset of the parts, by id, in any of the usual shapes.",
            "additionalProperties": True,
        },
        "seeds": {
            "type": "object",
            "description": "The seeds used, by name, in a course where students choose their own.",
            "additionalProperties": {"type": "integer"},
        },
    },
}

# Submissions are read by the grader itself, so their handlers declare no body model.
SUBMISSION_REQUEST = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"$ref": f"{_SCHEMAS}Answers"}}},
    }
}

_FILE = {"type": "string", "format": "binary"}


def _describe_multipart_request(file: dict[str, Any]) -> dict[str, Any]:
    form = {"type": "object", "required": ["file"], "properties": {"file": file}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}}}}


def _describe_responses(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {} for media_type in media_types}}}


# Uploads are read only once the caller is known, so their handlers declare no form either.
FILE_REQUEST = _describe_multipart_request(_FILE)
FILES_REQUEST = _describe_multipart_request({"type": "array", "items": _FILE})
SPREADSHEET_RESPONSES = _describe_responses(MEDIA_TYPES["csv"], MEDIA_TYPES["xlsx"])
CLASS_RESULT_RESPONSES = _describe_responses(*MEDIA_TYPES.values())
FILE_RESPONSES = _describe_responses("*/*")


def customize_openapi(app: FastAPI, catalog: Catalog) -> None:
    """Make `app` extend its generated OpenAPI document on first use."""
    generate_document = app.openapi

    def build_document() -> dict[str, Any]:
        document = generate_document()
        schemas = document["components"]["schemas"]
        if "Answers" not in schemas:
            schemas["Answers"] = _ANSWERS
            schemas["ProblemDocument"] = TypeAdapter(ProblemDocument).json_schema()
            _add_examples(document, catalog)
            _apply_published_names(document)
        return document

    app.openapi = build_document  # type: ignore[method-assign]


def _apply_published_names(document: dict[str, Any]) -> None:
    """Rename schemas in `document`, and the references to them, by _PUBLISHED_SCHEMA_NAMES."""
    schemas = document["components"]["schemas"]
    for class_name in _PUBLISHED_SCHEMA_NAMES.keys() & schemas.keys():
        published_name = _PUBLISHED_SCHEMA_NAMES[class_name]
        schemas[published_name] = schemas.pop(class_name) | {"title": published_name}
    text = json.dumps(document)
    for class_name, published_name in _PUBLISHED_SCHEMA_NAMES.items():
        text = text.replace(f'"{_SCHEMAS}{class_name}"', f'"{_SCHEMAS}{published_name}"')
    document.update(json.loads(text))


def _add_examples(document: dict[str, Any], catalog: Catalog) -> None:
    # The page preselects the first id and the first body, so both lists keep one order.
    assignments = catalog.list_assignments()
    for path in document["paths"].values():
        for operation in path.values():
            for parameter in operation.get("parameters", ()):
                if (parameter["in"], parameter["name"]) == ("path", "assignment"):
                    parameter["examples"] = {
                        assignment.id: {"value": assignment.id} for assignment in assignments
                    }
            if operation.get("requestBody") == SUBMISSION_REQUEST["requestBody"]:
                operation["requestBody"]["content"]["application/json"]["examples"] = {
                    assignment.id: {
                        "summary": assignment.id,
                        "value": {"answers": assignment.build_example_answers()},
                    }
                    for assignment in assignments
                }
