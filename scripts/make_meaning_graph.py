"""Writes src/memex/meaning/encoder.onnx: `python scripts/make_meaning_graph.py` (needs `onnx`).

The graph is the model's arithmetic, a ModernBERT encoder, without its weights. Those come from the
publisher's file at load, under the names that `memex.meaning.weights` gives them.
"""

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from memex.meaning.files import DIMENSIONS as WIDTH
from memex.meaning.weights import GLOBAL_EVERY, GRAPH, HEAD_WIDTH, LAYERS, MAX_TOKENS, REACH

INNER_WIDTH = 1536
# After this layer, a word and its translations are most alike.
DETAIL_LAYER = 5
CONTRIB = "com.microsoft"


class Graph:
    def __init__(self):
        self.nodes = []
        self.tensors = {}

    def op(self, kind, *inputs, outputs=1, **attributes):
        names = [f"{len(self.nodes)}.{number}" for number in range(outputs)]
        self.nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names[0] if outputs == 1 else names

    def constant(self, value, dtype=np.int64):
        name = f"={value}"
        self.tensors[name] = numpy_helper.from_array(np.array([value], dtype), name)
        return name

    def weight(self, name, *shape, kind=TensorProto.FLOAT):
        tensor = TensorProto(name=name, dims=shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="given-at-load")
        self.tensors[name] = tensor
        return name

    def first(self, value, count, axis=1):
        """The first `count` tokens; None keeps all."""
        return self.op("Slice", value, *map(self.constant, (0, count, axis))) if count else value

    def normalized(self, value, name):
        return self.op("LayerNormalization", value, self.weight(name, WIDTH), epsilon=1e-5)

    def project(self, value, name, parts, shape=(WIDTH, WIDTH)):
        """Products with these parts of a matrix, in 8-bit integers."""
        quantized, scale, zero = self.op("DynamicQuantizeLinear", value, outputs=3)
        return [
            self.op(
                "MatMulIntegerToFloat",
                quantized,
                self.weight(f"{name}/{part}", *shape, kind=TensorProto.INT8),
                scale,
                self.weight(f"{name}/{part}/scale", shape[1]),
                zero,
                domain=CONTRIB,
            )
            for part in parts
        ]

    def rotated(self, value, scope):
        shape = MAX_TOKENS, HEAD_WIDTH // 2
        tables = [self.weight(f"{scope}/{name}", *shape) for name in ("cos", "sin")]
        return self.op("RotaryEmbedding", value, self.constant(0), *tables, domain=CONTRIB)

    def attention(self, state, layer, kept):
        name, scope = f"layers.{layer}", "local" if layer % GLOBAL_EVERY else "global"
        if layer:
            state = self.normalized(state, f"{name}.attn_norm")
        query, key, value = self.project(state, f"{name}.attn.Wqkv", range(3))
        query, key = self.rotated(self.first(query, kept), scope), self.rotated(key, scope)
        mask = ""
        if scope == "local":
            mask = self.first(self.first("mask", kept, 2), kept and kept + REACH, 3)
        heads = WIDTH // HEAD_WIDTH
        mixed = self.op(
            "MultiHeadAttention", query, key, value, "", "", mask, num_heads=heads, domain=CONTRIB
        )
        return self.project(mixed, f"{name}.attn.Wo", [0])[0]

    def feed_forward(self, state, layer):
        name = f"layers.{layer}"
        state = self.normalized(state, f"{name}.mlp_norm")
        inner, gate = self.project(state, f"{name}.mlp.Wi", range(2), (WIDTH, INNER_WIDTH))
        inner = self.op("Mul", self.op("QuickGelu", inner, alpha=1.0, domain=CONTRIB), gate)
        # A few tokens have huge values here. On one shared 8-bit scale they would flatten the rest.
        lowest = self.op("Neg", self.op("ReduceMin", inner, axes=[-1]))
        highest = self.op("ReduceMax", inner, axes=[-1])
        size = self.op("Max", lowest, highest, self.constant(1e-9, np.float32))
        inner = self.op("Mul", inner, self.op("Reciprocal", size))
        (outer,) = self.project(inner, f"{name}.mlp.Wo", [0], (INNER_WIDTH, WIDTH))
        return self.op("Mul", outer, size)


def tokens_needed_after(layer):
    """Only the first token's vector is used, so the last layers need only those within reach."""
    later = range(layer + 1, LAYERS)
    return 1 + REACH * len(later) if all(other % GLOBAL_EVERY for other in later) else None


def build() -> ModelProto:
    graph = Graph()
    state = graph.normalized("tokens", "embeddings.norm")
    for layer in range(LAYERS):
        kept = tokens_needed_after(layer)
        state = graph.op("Add", graph.first(state, kept), graph.attention(state, layer, kept))
        state = graph.op("Add", state, graph.feed_forward(state, layer))
        if layer == DETAIL_LAYER:
            details = state
    vector = graph.normalized(state, "final_norm")
    inputs = [
        helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "count", WIDTH]),
        helper.make_tensor_value_info("mask", TensorProto.FLOAT, [1, 1, "count", "count"]),
    ]
    outputs = [
        helper.make_tensor_value_info(vector, TensorProto.FLOAT, [1, 1, WIDTH]),
        helper.make_tensor_value_info(details, TensorProto.FLOAT, [1, "count", WIDTH]),
    ]
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.tensors.values()),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)],
        ir_version=8,
    )


if __name__ == "__main__":
    GRAPH.write_bytes(build().SerializeToString())
