"""Saved web pages."""

from memex.extract.article import read_html
from memex.extract.source import Source
from memex.model import Extracted


def read(source: Source) -> Extracted:
    extracted = read_html(source.head())
    if source.text_cut:
        extracted.status, extracted.reason = "partial", source.text_cut
    return extracted
