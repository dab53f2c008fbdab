"""Small pages for the tests."""

STORY = (
    "The baker feeds her starter at dawn, and by noon it has doubled in its jar. "
    "She folds the dough four times, rests it overnight in the cold, and bakes it under a lid. "
    "Steam keeps the crust soft for long enough that the loaf can rise to its full height. "
    "The lid comes off after twenty minutes, when the kitchen already smells of toast."
)


def page(body, title="", head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body>"


def furnished(article, title="Bread", head=""):
    return page(
        '<nav><a href="/">Front page</a> <a href="/shop">Visit our shop</a></nav>'
        f"<article><h1>{title}</h1>{article}</article>"
        "<footer>All rights reserved</footer>",
        title,
        head,
    )
