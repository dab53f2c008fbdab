"""Turns the publisher's weights into what `encoder.onnx` takes.

The graph is made by scripts/make_meaning_graph.py and holds no weights itself.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

GRAPH = Path(__file__).with_name("encoder.onnx")
TOKEN_TABLE = "embeddings.tok_embeddings"
LAYERS, HEAD_WIDTH = 12, 32
# In every third layer a token sees all others; in the rest, only those within reach.
GLOBAL_EVERY, REACH = 3, 64
# Enough for the longest passage in Chinese.
MAX_TOKENS = 1536

_ROTATION_BASES = {"global": 150_000.0, "local": 160_000.0}
# These matrices are several side by side.
_PARTS = {"Wqkv": 3, "Wi": 2}
# Seven bits: with eight, the sums overflow on processors that have only AVX2.
_LARGEST_WEIGHT = 63

Floats = NDArray[np.float32]
Tensors = dict[str, NDArray[np.uint16]]


def map_tensors(path: Path) -> Tensors:
    """A safetensors file of bfloat16, which numpy lacks. Only what is used is read into memory."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    return {
        name.removesuffix(".weight"): (
            data[start:][slice(*entry["data_offsets"])].view("<u2").reshape(entry["shape"])
        )
        for name, entry in header.items()
        if name != "__metadata__"
    }


def to_floats(bfloats: NDArray[np.uint16]) -> Floats:
    return (bfloats.astype(np.uint32) << 16).view(np.float32)


def graph_weights(tensors: Tensors) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, tensor in tensors.items():
        if tensor.ndim == 1:
            yield name, to_floats(tensor)
        elif name != TOKEN_TABLE:
            parts = np.split(to_floats(tensor), _PARTS.get(name.rpartition(".")[2], 1))
            for number, matrix in enumerate(parts):
                scale = np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT
                yield f"{name}/{number}", np.rint(matrix / scale[:, None]).astype(np.int8).T.copy()
                yield f"{name}/{number}/scale", scale
    for scope, base in _ROTATION_BASES.items():
        angles = np.outer(range(MAX_TOKENS), base ** (-np.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH))
        yield f"{scope}/cos", np.cos(angles).astype(np.float32)
        yield f"{scope}/sin", np.sin(angles).astype(np.float32)
