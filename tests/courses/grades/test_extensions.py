from concurrent.futures import ThreadPoolExecutor

import pytest

from seedgrade.courses import ConflictError, Extension, InvalidValueError
from tests.courses.course_fixture import parse_naive, parse_utc


def test_extension_is_granted_replaced_and_revoked(quiz):
    quiz.publish(due=parse_naive("2027-01-01 12:00"))
    quiz.grant_extension("ann", Extension(days=1, reason=" Ill "))
    assert quiz.list_extensions() == {"ann": Extension(days=1, reason="Ill")}
    quiz.grant_extension("ann", Extension(attempts=2))
    assert quiz.list_extensions() == {"ann": Extension(attempts=2)}
    quiz.revoke_extension("ann")
    assert quiz.list_extensions() == {}
    entries = quiz.list_audit_entries("extend")
    assert [(entry.detail, [str(change) for change in entry.changes]) for entry in entries] == [
        ("Revoked", ["Extra attempts: 2 -> none"]),
        (
            "Now due 2027-01-01 12:00 EST",
            ["Extra days: 1 -> none", "Extra attempts: none -> 2", "Reason: Ill -> none"],
        ),
        ("Now due 2027-01-02 12:00 EST", ["Extra days: none -> 1", "Reason: none -> Ill"]),
    ]


def test_concurrent_grants_conflict_unless_replacement_is_allowed(quiz):
    extensions = [Extension(attempts=count) for count in range(1, 5)]
    with ThreadPoolExecutor() as executor:
        futures = {
            extension: executor.submit(
                quiz.grant_extension, "ann", extension, replace_existing=False
            )
            for extension in extensions
        }
    (granted,) = [extension for extension, future in futures.items() if not future.exception()]
    assert quiz.list_extensions() == {"ann": granted}
    del futures[granted]
    assert all(isinstance(future.exception(), ConflictError) for future in futures.values())


def test_invalid_extension_error_names_the_cause(quiz):
    with pytest.raises(InvalidValueError, match="no due time"):
        quiz.grant_extension("ann", Extension(days=1))
    due = parse_naive("2027-01-01")
    quiz.publish(due=due)
    for extension, message in [
        (Extension(), "Give extra days, a new due time or extra attempts"),
        (Extension(days=-1), "extra days must be from 0"),
        (Extension(days=1, due=due), "not both"),
        (Extension(due=parse_utc("2020-01-01")), "ten years after"),
    ]:
        with pytest.raises(InvalidValueError, match=message):
            quiz.grant_extension("ann", extension)
    assert quiz.list_extensions() == {}
