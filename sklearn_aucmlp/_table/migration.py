"""Bring a saved schema, which is plain values, from each format to the next."""

from typing import Any


def schema_from_4(schema: dict[str, Any]) -> dict[str, Any]:
    """Return the state of a format 4 schema in format 5.

    It must give the same features as it did, in the same order, since the saved
    members and histograms refer to them by number.
    """
    return schema
