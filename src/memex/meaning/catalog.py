"""The one model that Memex runs, pinned so that every user gets the files that were measured."""

from typing import NamedTuple

from memex.errors import MemexError

NAME = "ibm-granite/granite-embedding-97m-multilingual-r2"
REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
LICENCE = "Apache-2.0"
DIMENSIONS = 384


class ModelError(MemexError):
    """The model cannot be fetched or run. Search by words does not depend on it."""


class ModelFile(NamedTuple):
    name: str
    size: int
    sha256: str


WEIGHTS = ModelFile(
    "model.safetensors",
    194_889_568,
    "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
)
TOKENIZER = ModelFile(
    "tokenizer.json",
    25_301_672,
    "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
)
FILES = (WEIGHTS, TOKENIZER)
