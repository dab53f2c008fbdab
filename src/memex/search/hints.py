"""English and Spanish words, without accents, that describe an item instead of quoting it."""

_KINDS = {
    "clipboard": "clipboard clip copy copied pasted portapapeles copie copiado",
    "screenshot": "screenshot screenshots screengrab screencap captura capturas pantallazo",
    "download": "download downloads downloaded file files descarga descargas descargue descargado "
    "archivo archivos fichero",
    "note": "note notes wrote nota notas apunte apuntes anote escribi",
    "history": "history visited browsed website webpage site historial visite sitio",
    "pdf": "pdf pdfs",
    "document": "document docx slides presentation ebook documento presentacion diapositivas",
    "table": "spreadsheet csv xlsx excel",
    "image": "image picture photo imagen foto",
    "article": "article articles blog articulo articulos",
    "video": "video videos youtube watched",
    "post": "tweet tweets tuit",
    "link": "link links url enlace",
}
KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}

# An article that was only visited is a link in the history, and so is a video.
ALSO_MEANS = {"article": ("link",), "link": ("article", "video", "post"), "document": ("pdf",)}

FRAMING_WORDS = frozenset(
    """find show search look looking looked remember recall read reading saw seen saved opened
    took shared thing something stuff please encuentra busca buscar muestra muestrame recuerdas
    lei vi guarde abri comparti cosa algo""".split()  # noqa: SIM905
)

# These are ordinary words, unless the whole question asks for a list: "what did I just copy?".
RECENCY_WORDS = frozenset(
    """just last latest newest recent most doing acabo ultimo ultima ultimos ultimas reciente
    haciendo hice""".split()  # noqa: SIM905
)
LISTED_KINDS = {
    **dict.fromkeys(("visit", "sites", "websites", "pages", "paginas", "sitios"), "history"),
    **dict.fromkeys(("copies", "clips", "copiar"), "clipboard"),
    "descargar": "download",
}
