"""An image's dominant colours, as hex codes and in plain words."""

import colorsys
from collections import Counter, defaultdict
from typing import NamedTuple

from PIL import Image

_MAX_COLOURS = 5
_MIN_SHARE = 0.02
# Each name holds up to this hue, in degrees.
_HUES = (
    (15, "red"),
    (42, "orange"),
    (68, "yellow"),
    (165, "green"),
    (190, "teal"),
    (255, "blue"),
    (295, "purple"),
    (340, "pink"),
    (361, "red"),
)
_GREYS = ((0.1, "black"), (0.35, "dark grey"), (0.7, "grey"), (0.93, "light grey"), (2, "white"))


class Colour(NamedTuple):
    hex: str
    name: str


def dominant_colours(image: Image.Image) -> list[Colour]:
    """The commonest shade of each colour that covers a fair share, the largest first."""
    # Picking pixels, unlike averaging them, invents no colours between text and background.
    sample = image.resize((96, 96), Image.Resampling.NEAREST)
    pixels = sample.tobytes()
    shades: defaultdict[str, Counter[bytes]] = defaultdict(Counter)
    for shade, count in Counter(pixels[at : at + 3] for at in range(0, len(pixels), 3)).items():
        shades[_name(shade)][shade] = count
    largest = sorted(shades, key=lambda name: shades[name].total(), reverse=True)
    return [
        Colour("#" + shades[name].most_common(1)[0][0].hex(), name)
        for name in largest[:_MAX_COLOURS]
        if shades[name].total() >= _MIN_SHARE * sample.width * sample.height
    ]


def _name(shade: bytes) -> str:
    hue, lightness, _ = colorsys.rgb_to_hls(*(channel / 255 for channel in shade))
    if max(shade) - min(shade) < 28:
        return next(name for limit, name in _GREYS if lightness < limit)
    name = next(name for limit, name in _HUES if hue * 360 < limit)
    if name == "orange" and lightness < 0.4:
        return "brown"
    if lightness > 0.75:
        return {"red": "pink", "orange": "beige"}.get(name, f"light {name}")
    return f"dark {name}" if lightness < 0.24 else name
