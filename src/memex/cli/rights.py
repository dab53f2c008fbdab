"""Reading and wording the rights of a key or a connection."""

from collections.abc import Sequence

from memex.errors import InvalidInput
from memex.text.display import counted


def listed(values: list[str] | None) -> list[str]:
    """An option's values, whether it was repeated or given with commas."""
    parts = [part for value in values or () for part in value.lower().replace(",", " ").split()]
    if values and not parts:  # As from an unset shell variable, which must not mean every type.
        raise InvalidInput("--scope and --type cannot be empty.")
    return parts


def describe(scopes: Sequence[str], types: Sequence[str] | None, days: int | None) -> str:
    facts = [", ".join(scopes)]
    if types:
        facts.append(f"only {', '.join(types)}")
    if days:
        facts.append(f"the last {counted(days, 'day')}")
    return " · ".join(facts)
