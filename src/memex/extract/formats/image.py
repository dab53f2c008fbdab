"""Image files."""

from memex.errors import Unreadable
from memex.extract.images import extract_image
from memex.extract.limits import MAX_IMAGE_BYTES, MB
from memex.extract.source import Source
from memex.model import Extracted


def read(source: Source) -> Extracted:
    if source.size > MAX_IMAGE_BYTES:
        raise Unreadable(f"the image is larger than the limit of {MAX_IMAGE_BYTES // MB} MB")
    return extract_image(source.head(MAX_IMAGE_BYTES), source.secrets)
