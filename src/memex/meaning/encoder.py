"""Text to vectors, on ONNX Runtime. Only the model's own process imports this."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from memex.meaning import weights
from memex.meaning.files import TOKENIZER, WEIGHTS
from memex.meaning.geometry import Encoded, unit
from memex.meaning.weights import MAX_TOKENS, REACH

_UNSEEN = np.float32(-1e4)


def _session(tensors: weights.Tensors) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Whole texts side by side use the cores better than threads within one.
    options.intra_op_num_threads = 1
    # Attention yields many numbers so near to zero that processors slow down on them.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    arrays = dict(weights.graph_weights(tensors))
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays.values()))
    options.add_external_initializers(list(arrays), values)
    return onnxruntime.InferenceSession(
        weights.GRAPH.read_bytes(), options, providers=["CPUExecutionProvider"]
    )


class Encoder:
    """Safe to share between threads. The folder's files must have been checked."""

    def __init__(self, folder: Path) -> None:
        tensors = weights.map_tensors(folder / WEIGHTS.name)
        self._table = tensors[weights.TOKEN_TABLE]
        with ThreadPoolExecutor(1) as pool:
            tokenizer = pool.submit(lambda: Tokenizer.from_file(folder / TOKENIZER.name).compile())
            self._session = _session(tensors)
            self._tokenizer = tokenizer.result()

    def encode(self, text: str, most_tokens: int = MAX_TOKENS) -> Encoded:
        """Texts are never batched, so that one's vectors depend on no other."""
        # With `encode_special_tokens`, no text can imitate the marks of the start and the end.
        tokens = self._tokenizer.encode(
            text, encode_special_tokens=True, truncation=Truncation(most_tokens)
        ).ids
        places = np.arange(len(tokens), dtype=np.int16)
        mask = (np.abs(places[:, None] - places) > REACH) * _UNSEEN
        inputs = {"tokens": weights.to_floats(self._table[tokens])[None], "mask": mask[None, None]}
        vector, states = self._session.run(None, inputs)
        return Encoded(unit(vector[0, 0]), unit(states[0, 1:-1]))
