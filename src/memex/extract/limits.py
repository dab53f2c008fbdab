"""Every limit on reading a file. `docs/formats.md` states each of them."""

MB = 1024 * 1024

MAX_FILE_BYTES = 500 * MB
# Enough for MAX_TEXT_CHARS characters in any encoding.
MAX_TEXT_BYTES = 40 * MB
MAX_MAIL_BYTES = 100 * MB
# What one document may unpack to. Pictures and films inside it are never unpacked.
MAX_UNPACKED_BYTES = 1024 * MB
# A parsed tree takes about ten times the size of its XML.
MAX_XML_BYTES = 60 * MB
MAX_PAGES = 10_000

MAX_OCR_PAGES = 500
MAX_OCR_SECONDS = 18 * 60
MAX_IMAGE_PIXELS = 100_000_000
