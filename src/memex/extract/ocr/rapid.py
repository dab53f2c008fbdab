"""RapidOCR's models, straight from its wheel.

Its own pipeline peaks near 1 GB, pads short lines and may download. Running the two models here
bounds the memory, and gives the position of every word.
"""

import math
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageStat
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from memex.desktop.processes import trim_heap
from memex.extract.ocr.layout import Box, Line, Word
from memex.extract.ocr.scripts import half_known_language

Floats = NDArray[np.float32]

_THREADS = min(4, os.cpu_count() or 1)
# Text is looked for in a copy of about this size, and then read from the original.
_SEARCH_PIXELS = 1_300_000
# In a copy where lines are thinner than this, some are missed, so a larger one is searched.
_THIN_LINE = 11
# The detector's memory grows with the area that it is given at once.
_BAND_PIXELS = 750_000
_BAND_MARGIN = 32
_SOME_TEXT = 0.6
_FAINTEST_INK = 12
_LINE_HEIGHT = 48
_MAX_LINE_WIDTH = 4800
# An icon or two in a line stay below this.
_MOST_SKIPPED = 0.8


def read_lines(image: Image.Image) -> list[Line]:
    """Every line that was found, the illegible ones with a low confidence."""
    scale = min(1.5, math.sqrt(_SEARCH_PIXELS / (image.width * image.height)))
    outlines = _find_outlines(image, scale)
    if scale < 0.7 and outlines and np.median([_size(o)[1] for o in outlines]) * scale < _THIN_LINE:
        outlines = _find_outlines(image, scale * 1.6)
    trim_heap()  # Or the process would grow with every image.
    _alphabet()  # Load the model once, before the threads race for it.
    with ThreadPoolExecutor(_THREADS) as pool:
        lines = list(pool.map(lambda outline: _read_line(image, outline), outlines))
    trim_heap()
    return lines


@cache
def _model(role: str, threads: int) -> onnxruntime.InferenceSession:
    models = (files("rapidocr") / "models").iterdir()
    path = max(str(model) for model in models if re.search(rf"_{role}_.*\.onnx$", model.name))
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> list[str]:
    characters = _model("rec", 1).get_modelmeta().custom_metadata_map["character"]
    return ["", *characters.splitlines(), " "]


def _run(model: onnxruntime.InferenceSession, image: Image.Image) -> Floats:
    blue_first = np.asarray(image, np.float32).transpose(2, 0, 1)[np.newaxis, ::-1]
    output: Floats = model.run(None, {model.get_inputs()[0].name: blue_first / 127.5 - 1})[0]
    return output


def _find_outlines(image: Image.Image, scale: float) -> list[Floats]:
    """The four corners of each line, clockwise from its top left."""
    width, height = (max(32, round(side * scale / 32) * 32) for side in image.size)
    copy = image.resize((width, height), Image.Resampling.BICUBIC)
    step = (
        height if width * height < 1.2 * _BAND_PIXELS else max(64, _BAND_PIXELS // width // 32 * 32)
    )
    bands = []
    for top in range(0, height, step):
        start, end = max(0, top - _BAND_MARGIN), min(height, top + step + _BAND_MARGIN)
        likelihood = _likelihood(copy.crop((0, start, width, end)))
        bands.append(likelihood[:, :, top - start : top - start + step])
    # Any cap on the candidates would drop the lines at the top.
    outline = DBPostProcess(
        thresh=0.3, box_thresh=0.5, max_candidates=sys.maxsize, unclip_ratio=1.6, use_dilation=True
    )
    corners, _ = outline(np.concatenate(bands, axis=2), (image.height, image.width))
    return [np.asarray(each, np.float32) for each in corners]


def _likelihood(band: Image.Image) -> Floats:
    """Of text, at each pixel. Much empty ground blinds the detector, so it is cut away."""
    likelihood = np.zeros((1, 1, band.height, band.width), np.float32)
    ground = Image.new("RGB", band.size, tuple(map(int, ImageStat.Stat(band).median)))
    if ink := ImageChops.difference(band, ground).point(lambda by: by > _FAINTEST_INK).getbbox():
        left, top = (max(0, edge // 32 - 1) * 32 for edge in ink[:2])
        right, bottom = (
            min(side, (edge // 32 + 2) * 32) for edge, side in zip(ink[2:], band.size, strict=True)
        )
        found = _run(_model("det", _THREADS), band.crop((left, top, right, bottom)))
        # Where there is no text, it sees thousands of faint specks.
        if found.max() > _SOME_TEXT:
            likelihood[:, :, top:bottom, left:right] = found
    return likelihood


def _size(outline: Floats) -> tuple[float, float]:
    return max(1, math.dist(outline[0], outline[1])), max(1, math.dist(outline[0], outline[3]))


def _read_line(image: Image.Image, outline: Floats) -> Line:
    width, height = _size(outline)
    anticlockwise = outline[[0, 3, 2, 1]].flatten().tolist()
    strip = image.transform(
        (round(width), round(height)), Image.Transform.QUAD, anticlockwise, Image.Resampling.BICUBIC
    )
    upright = height < 2 * width
    if not upright:
        strip = strip.transpose(Image.Transpose.ROTATE_90)
    scaled_width = min(_MAX_LINE_WIDTH, max(16, round(_LINE_HEIGHT * strip.width / strip.height)))
    strip = strip.resize((scaled_width, _LINE_HEIGHT), Image.Resampling.BILINEAR)
    scores = _run(_model("rec", 1), strip)[0]

    # Each step along the strip names a character or a blank; repeats are one character.
    best = scores.argmax(axis=1)
    steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    text = "".join(_alphabet()[index] for index in best[steps])
    confidence = float(scores[steps, best[steps]].mean()) if text.strip() else 0.0

    box = Box(*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
    if not upright:
        return Line(text.strip(), box, confidence)
    centres = (box.left + (steps + 0.5) / len(best) * box.width).tolist()
    centres = centres[len(text) - len(text.lstrip()) :]
    text = text.strip()
    spans = [word.span() for word in re.finditer(r"\S+", text)]
    reach = height / 4
    words = (Word(a, b, centres[a] - reach, centres[b - 1] + reach) for a, b in spans)
    run, fall = (outline[1] - outline[0]).tolist()
    read = [step for step in steps if _alphabet()[best[step]] != " "]
    skipped = _skipped(strip, (np.array(read) + 0.5) / len(best) * strip.width)
    misread = bool(half_known_language(text)) or (skipped > _MOST_SKIPPED and width > 3 * height)
    return Line(text, box, confidence, fall / max(1, run), tuple(words), misread=misread)


def _skipped(strip: Image.Image, centres: NDArray[np.float64]) -> float:
    """How much ink gave no character, in heights of the line.

    The model passes over letters that it lacks, and is no less sure of the rest.
    """
    grey = np.asarray(strip.convert("L"), np.float32)
    contrast = np.abs(grey - np.median(grey))
    # Rules and dotted leaders are too thin to count.
    inked = np.flatnonzero((contrast > contrast.max() / 2).mean(axis=0) > 0.15)
    distances = np.abs(inked[:, np.newaxis] - centres).min(axis=1, initial=strip.width)
    return float((distances > 0.6 * _LINE_HEIGHT).sum() / _LINE_HEIGHT)
