"""PowerPoint presentations: each slide, with its speaker notes and comments, is a page."""

from collections.abc import Iterator

from memex.extract.draft import Draft
from memex.extract.office_text import blocks, figure_blocks
from memex.extract.package import Package, attribute, open_package
from memex.extract.source import Source
from memex.model import Extracted

_PRESENTATION = "ppt/presentation.xml"


def read(source: Source) -> Extracted:
    draft = Draft()
    with open_package(source, draft) as package:
        relations = package.relations(_PRESENTATION)
        slides = package.tree(_PRESENTATION).iterfind("{*}sldIdLst/{*}sldId")
        for number, slide in draft.within_page_limit(slides):
            found = _slide_blocks(package, relations[attribute(slide, "id")].part)
            draft.add("\n\n".join(filter(str.strip, found)), page=number)
        draft.title = package.title()
    return draft.finish("document")


def _slide_blocks(package: Package, slide: str) -> Iterator[str]:
    yield from blocks(package.tree(slide), targets=package.links(slide))
    yield from figure_blocks(package, slide)
    for notes in package.related(slide, "notesSlide"):
        for shape in package.tree(notes).iterfind(".//{*}sp"):
            if shape.find(".//{*}ph[@type='sldNum']") is None:
                yield from blocks(shape, targets=package.links(notes))
    for comments in map(package.tree, package.related(slide, "comments")):
        yield from blocks(comments)
        yield from (old_style.text or "" for old_style in comments.iterfind(".//{*}text"))
