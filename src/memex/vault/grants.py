"""What a caller may do, and see."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeVar, get_args

from memex import clock
from memex.errors import Forbidden, InvalidInput
from memex.filters import Where, parse_kind
from memex.model import TYPES, Filter, TimeRange

_Name = TypeVar("_Name", bound=str)
Scope = Literal["read", "write", "delete"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
MAX_DAYS = 36_500


def _chosen(what: str, given: Collection[str], known: Sequence[_Name]) -> tuple[_Name, ...]:
    if not set(given) <= set(known):
        raise InvalidInput(f"Unknown {what}. Use {', '.join(known)}.")
    return tuple(value for value in known if value in given)


@dataclass(frozen=True)
class Grant:
    # How the caller appears in the access log. The user's own commands have no name.
    client: str | None = None
    scopes: frozenset[Scope] = frozenset(SCOPES)
    # Only items of these types, if any are given.
    types: tuple[str, ...] = ()
    # Only items seen in the last so many days.
    days: int | None = None
    # It is the user: the main key, or a program on this machine. No choice of scopes gives this.
    owner: bool = False

    @classmethod
    def limited(cls, scopes: Collection[str], types: Collection[str], days: int | None) -> Self:
        """The rights that the owner chose for a key or a connection, checked."""
        if not scopes:
            raise InvalidInput(f"A key needs a scope: {', '.join(SCOPES)}.")
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise InvalidInput(f"days must be from 1 to {MAX_DAYS:,}.")
        allowed = frozenset(_chosen("scope", scopes, SCOPES))
        return cls(None, allowed, _chosen("type", types, TYPES), days)

    @property
    def ordered_scopes(self) -> list[str]:
        return [scope for scope in SCOPES if scope in self.scopes]

    @property
    def is_unlimited(self) -> bool:
        return self.scopes == frozenset(SCOPES) and not self.types and not self.days

    @property
    def is_owner(self) -> bool:
        """A grant without a name is the user's own program; every key and connection has one."""
        return self.is_unlimited and (self.owner or self.client is None)

    def require(self, scope: Scope, item_type: str | None = None) -> None:
        if scope not in self.scopes:
            raise Forbidden(
                f"This key does not have the {scope} scope. The owner gives it with --scope, "
                "to `memex keys create` or `memex approve`."
            )
        if item_type and self.types and item_type not in self.types:
            raise Forbidden(
                f"This key is limited to these types: {', '.join(self.types)}. "
                f"That would be of the type {item_type}."
            )

    def require_owner(self) -> None:
        if not self.is_owner:
            raise Forbidden("Only the vault's owner can do this.")

    def earliest(self) -> int | None:
        return clock.now() - self.days * clock.DAY if self.days else None

    @property
    def reach(self) -> Where:
        """All that this caller may see."""
        return Where.of(self.filter())

    def filter(self, kind: str | None = None, span: TimeRange | None = None) -> Filter:
        """What was asked for, narrowed to what this caller may see."""
        if (earliest := self.earliest()) is not None:
            span = (span or TimeRange()).within(TimeRange(earliest))
        return Filter(parse_kind(kind), span, self.types)


OWNER = Grant(owner=True)
