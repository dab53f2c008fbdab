"""Every limit on reading a file. `docs/limits.md` states the main ones."""

MB = 1024 * 1024

MAX_FILE_BYTES = 500 * MB
# Enough for MAX_TEXT_CHARS characters in any encoding.
MAX_TEXT_BYTES = 40 * MB
# What one document may unpack to. Pictures and films inside it are never unpacked.
MAX_UNPACKED_BYTES = 1000 * MB
# For parts that are parsed whole: a tree takes many times the size of its XML.
MAX_PART_BYTES = 30 * MB
MAX_PAGES = 10_000

# Files inside a file. Two levels reach a document in an archive that is attached to a message.
MAX_NESTING = 2
MAX_MEMBERS = 2_000
MAX_MEMBER_PICTURES = 20
MAX_MEMBER_SECONDS = 60

MAX_OCR_PAGES = 500
MAX_OCR_SECONDS = 18 * 60
MAX_IMAGE_PIXELS = 60_000_000
# Scans are often in one bit a pixel, so a picture inside a PDF may be larger.
MAX_SCAN_PIXELS = 150_000_000
MAX_IMAGE_BYTES = 250 * MB
