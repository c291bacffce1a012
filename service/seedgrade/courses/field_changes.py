"""Field-by-field differences between two states, for previews and the audit trail."""

from collections.abc import Mapping

from seedgrade.store.audit import FieldChange


def diff_fields(before: Mapping[str, str], after: Mapping[str, str]) -> list[FieldChange]:
    """Compare two mappings from label to displayed value. An absent label has an empty value."""
    return [
        FieldChange(label, before.get(label, ""), after.get(label, ""))
        for label in {**after, **before}
        if before.get(label, "") != after.get(label, "")
    ]
