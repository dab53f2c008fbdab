"""Fake secrets, drawn at run time into templates such as `password=«pw:14»`."""

import base64
import random
import re
import string
import uuid

from mnemonic import Mnemonic

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "safe": ALNUM + "-_",
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "lower": string.ascii_lowercase,
    "small": string.ascii_lowercase + string.digits,
    "caps": string.ascii_uppercase + string.digits,
    "b64": ALNUM + "+/",
    "b58": re.sub("[0OIl]", "", ALNUM),
}
SYMBOLS = {"pw": "!@#$%^&*", "mild": "!@*", "chrome": "-_.:!", "any": string.punctuation, "mix": ""}
WORDS = """
    anvil badger blender bonfire buckle caramel chowder crayon dimple drizzle easel ferret gecko
    goblet hazelnut icicle juggle kettle lilac mitten mosaic nectar otter paddle pebble quilt raisin
    shrimp sprout tadpole trombone tulip unwind vortex walrus wobble yonder zipper garden purple
""".split()  # noqa: SIM905
SLOT = re.compile(r"([«‹])(.*?)[»›]", re.DOTALL)


def fill(template, seed=0):
    """The text and its secrets. «...» is a secret, ‹...› is harmless; `+` joins pieces."""
    rng, secrets = random.Random(f"{seed}{template}"), []

    def drawn(slot):
        value = "".join(_piece(rng, piece) for piece in slot[2].split("+"))
        if slot[1] == "«":
            secrets.append(value)
        return value

    return SLOT.sub(drawn, template), secrets


def _piece(rng, piece):
    name, _, argument = piece.partition(":")
    if name in ALPHABETS and argument:
        return "".join(rng.choices(ALPHABETS[name], k=int(argument)))
    if name in SYMBOLS and argument:
        return _password(rng, int(argument), SYMBOLS[name])
    return MAKERS[name](rng, argument) if name in MAKERS else piece


def _password(rng, length, symbols):
    classes = [
        c for c in (string.ascii_lowercase, string.ascii_uppercase, "23456789", symbols) if c
    ]
    picked = [*map(rng.choice, classes), *rng.choices("".join(classes), k=length - len(classes))]
    return "".join(rng.sample(picked, length))


def _apple(rng, _):
    groups = [
        "".join(rng.choice("aeiouy" if i % 3 == 1 else "bcdfghjkmnpqrstvwxz") for i in range(6))
        for _ in range(3)
    ]
    groups[0] = groups[0][:3] + groups[0][3:].title()
    groups[1] = rng.choice(string.digits) + groups[1][:5]
    return "-".join(rng.sample(groups, 3))


def _card(rng, layout):
    body = "".join(rng.choice(string.digits) if c == "#" else c for c in layout[:-1])
    digits = [int(c) for c in reversed(body) if c.isdigit()]
    total = sum(sum(divmod(digit * (2 - place % 2), 10)) for place, digit in enumerate(digits))
    return body + str(-total % 10)


def _seed(rng, argument):
    language, count, separator = argument.split(":")
    words = Mnemonic(language).to_mnemonic(rng.randbytes(int(count) * 4 // 3)).split()
    if separator == "#":
        return "  ".join(f"{number}. {word}" for number, word in enumerate(words, 1))
    return separator.join(words)


MAKERS = {
    "apple": _apple,
    "card": _card,
    "seed": _seed,
    "uuid": lambda rng, _: str(uuid.UUID(bytes=rng.randbytes(16), version=4)),
    "phrase": lambda rng, count: "-".join(rng.sample(WORDS, int(count))),
    "Phrase": lambda rng, count: "-".join(rng.sample(WORDS, int(count))).title(),
    "human": lambda rng, _: f"{rng.choice(WORDS).title()}{rng.randrange(10, 2030)}",
    "basic": lambda rng, _: base64.b64encode(f"ci:{_password(rng, 12, '')}".encode()).decode(),
}
