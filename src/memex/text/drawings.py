"""The words in a drawing: an Obsidian canvas, or Excalidraw's own file or its Markdown form."""

import json
import re
from contextlib import suppress

# A canvas has nodes and edges; Excalidraw has elements. `originalText` is `text` before wrapping.
_SHAPES = ("nodes", "edges", "elements")
_WORDS = ("label", "name", "file", "url", "link")
_IS_EXCALIDRAW = re.compile(r"^(excalidraw-plugin:|#+ (Excalidraw Data|Text Elements) *$)", re.M)
_SCENE = re.compile(r"^#+ Drawing\s*```(?:compressed-)?json *\n(.*?)(?:^```|\Z)", re.M | re.S)
_SCAFFOLDING = re.compile(
    r"^(excalidraw-[\w-]+:.*|==⚠.*|%% *|#+ (Excalidraw Data|Text Elements|Element Links"
    r"|Embedded [Ff]iles) *)(\n|\Z)| \^[\w-]{8,21} *$|^[0-9a-f]{40}: |^\w{8}: (?=\[\[|http)",
    re.M,
)


def drawing_text(source: str) -> str:
    """Raises ValueError if `source` is not the JSON of a drawing."""
    found = []
    try:
        drawing = json.loads(source.strip() or "{}", strict=False)
        for shape in (shape for key in _SHAPES for shape in drawing.get(key) or ()):
            if not shape.get("isDeleted"):
                found += [shape.get("originalText") or shape.get("text"), *map(shape.get, _WORDS)]
    except (AttributeError, TypeError, RecursionError) as error:
        raise ValueError("not a drawing") from error
    text = "\n\n".join(each.strip() for each in found if isinstance(each, str) and each.strip())
    return text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair.


def without_scene(markdown: str) -> str:
    """Excalidraw's Markdown lists the drawing's words above its shapes. Other Markdown stays."""
    if not _IS_EXCALIDRAW.search(markdown) or not (scene := _SCENE.search(markdown)):
        return markdown
    text = _SCAFFOLDING.sub("", _SCENE.sub("", markdown)).rstrip()
    with suppress(ValueError):  # The scene may be compressed.
        unlisted = (each for each in drawing_text(scene[1]).split("\n\n") if each not in text)
        text = "\n\n".join([text, *unlisted])
    return text.strip()
