"""Build an int8 ONNX graph from a checkpoint, with no need of torch.

The graph reads one text at a time. It needs no padding, and no result depends on what else was in a batch.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from memory.neural.checkpoint import Checkpoint

# Seven bits: processors without VNNI add two products in 16 bits, and eight would overflow there.
LARGEST_WEIGHT = 63
RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention"}


class Builder:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: np.ndarray[Any, Any]) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> list[str]:
        names = [f"n{len(self.nodes)}_{number}" for number in range(outputs)]
        domain = "com.microsoft" if operator in RUNTIME_OPERATORS else ""
        self.nodes.append(helper.make_node(operator, inputs, names, domain=domain, **attributes))
        return names

    def lookup(self, table: str, ids: str) -> str:
        (rows,) = self.node("Gather", self.constant(self.checkpoint.weights[table].astype(np.float16)), ids)
        return self.node("Cast", rows, to=TensorProto.FLOAT)[0]

    def linear(self, name: str, x: str, *, exact: bool = False) -> str:
        weight = self.checkpoint.weights[f"{name}.weight"]
        bias = self.constant(self.checkpoint.weights[f"{name}.bias"])
        if exact:
            return self.node("Add", self.node("MatMul", x, self.constant(weight.T))[0], bias)[0]
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-8) / LARGEST_WEIGHT
        rounded = np.round(weight.T / scale).astype(np.int8)
        zero = self.constant(np.zeros(len(scale), np.int8))
        return self.node("DynamicQuantizeMatMul", x, self.constant(rounded), self.constant(scale), zero, bias)[0]

    def add_and_norm(self, name: str, x: str, skip: str) -> str:
        gain, bias = (self.constant(self.checkpoint.weights[f"{name}.{kind}"]) for kind in ("weight", "bias"))
        (total,) = self.node("Add", x, skip)
        return self.node("LayerNormalization", total, gain, bias, epsilon=self.checkpoint.epsilon)[0]

    def encoder(self) -> str:
        (x,) = self.node("Add", self.lookup("words", "ids"), self.lookup("types", "types"))
        x = self.add_and_norm("norm", x, self.lookup("positions", "positions"))
        for layer in range(self.checkpoint.layers):
            query_key_value = self.node("Split", self.linear(f"{layer}.attend", x), outputs=3, axis=-1)
            (attended,) = self.node("MultiHeadAttention", *query_key_value, num_heads=self.checkpoint.heads)
            x = self.add_and_norm(f"{layer}.mix_norm", self.linear(f"{layer}.mix", attended), x)
            (wide,) = self.node("Gelu", self.linear(f"{layer}.up", x))
            x = self.add_and_norm(f"{layer}.down_norm", self.linear(f"{layer}.down", wide), x)
        return self.linear("head", x, exact=True)


def build_graph(checkpoint: Checkpoint) -> bytes:
    builder = Builder(checkpoint)
    output = helper.make_tensor_value_info(builder.encoder(), TensorProto.FLOAT, [1, "tokens", None])
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [1, "tokens"]) for n in ("ids", "types", "positions")]
    graph = helper.make_graph(builder.nodes, "encoder", inputs, [output], builder.constants)
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())
