"""The parameters that routes take."""

from memex.http.calls import Parameter
from memex.model import LIST_ORDERS, SEARCH_ORDERS, SUBTYPES, TYPES, VIAS
from memex.text.holdings import HOLDINGS
from memex.vault.vault import MAX_LIMIT

_TEXT = {"type": "string"}
_BOUND = "RFC 3339, or a date, which means that whole day in the user's zone."


def limit(default: int) -> Parameter:
    schema = {"type": "integer", "minimum": 1, "default": default}
    return Parameter("limit", ("limit",), schema, f"How many. At most {MAX_LIMIT} are given.")


def _count(name: str, description: str, **more: int) -> Parameter:
    return Parameter(name, (name,), {"type": "integer", "minimum": 0} | more, description)


def _query(*names: str) -> Parameter:
    schema = _TEXT | {"minLength": 1, "examples": ["ferry"]}
    return Parameter("query", names, schema, "Words to look for, in any language.", required=True)


WHEN = Parameter(
    "when",
    ("when",),
    _TEXT,
    'A time in English or Spanish: "this morning", "last week", "ayer", "3 days ago", "March".',
)
TIMES = (
    WHEN,
    Parameter("after", ("after", "startDate"), _TEXT, f"From this time on. {_BOUND}"),
    Parameter("before", ("before", "endDate"), _TEXT, f"Up to and including this time. {_BOUND}"),
)
TYPE = Parameter(
    "type",
    ("type", "kind"),
    _TEXT | {"enum": ["all", *TYPES, *SUBTYPES]},
    "A type or a subtype. clipboard is whatever was copied, and history whatever was visited.",
)
FILTERS = (
    TYPE,
    *TIMES,
    Parameter("site", ("site",), _TEXT, "A host, with what is under it, or a pasted address."),
    Parameter("app", ("app",), _TEXT, "The app, browser or device in which it was met."),
    Parameter("via", ("via",), _TEXT | {"enum": list(VIAS)}, "How it was met."),
    Parameter("has", ("has",), _TEXT | {"enum": list(HOLDINGS)}, "What a short text is or holds."),
)
SEARCH_ORDER, LIST_ORDER = (
    Parameter("order", ("order",), _TEXT | {"enum": list(orders)}, f"By default, {orders[0]}.")
    for orders in (SEARCH_ORDERS, LIST_ORDERS)
)
OFFSET = _count("offset", "How many to skip.", default=0)
ID = Parameter("item_id", ("id",), _TEXT | {"minLength": 1}, "An item's id.", required=True)

SEARCH_IN_QUERY = (_query("q", "query"), *FILTERS, SEARCH_ORDER, limit(5), OFFSET)
SEARCH_IN_BODY = (_query("query", "q"), *SEARCH_IN_QUERY[1:])
PART_OF_ITEM = (
    ID,
    _count("offset", "The first character of the content to give.", default=0),
    _count("length", "How many characters to give. Without it, all the rest."),
)
PICTURE = (
    ID,
    _count("number", "Which of the item's pictures.", default=0),
    Parameter("thumbnail", ("thumbnail",), {"type": "boolean", "default": False}, "A small one."),
)
AROUND = Parameter("around", ("around",), _TEXT, "An item's id: the hour in which it was seen.")
UPLOAD = (
    Parameter("name", ("name", "filename"), _TEXT, "Take the body as a file with this name."),
    Parameter("title", ("title",), _TEXT, "A title for what is sent as a plain body."),
)
