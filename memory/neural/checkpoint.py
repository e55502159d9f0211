"""Read a BERT or RoBERTa checkpoint under one set of names, with one of Lore's adapters merged in."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Floats = NDArray[np.float32]
FILES = ("config.json", "tokenizer.json", "model.safetensors")
PARTS = {
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}


@dataclass
class Checkpoint:
    weights: dict[str, Floats]
    layers: int
    heads: int
    epsilon: float


def read_checkpoint(folder: Path, adapter: Path) -> Checkpoint:
    config = json.loads((folder / "config.json").read_text())
    stored = {re.sub(r"^(ro)?berta?\.", "", name): x for name, x in load_file(folder / "model.safetensors").items()}
    learned = {name: x.astype(np.float32) for name, x in load_file(adapter).items()}
    for part in (name.removesuffix(".lora_A.weight") for name in learned if name.endswith(".lora_A.weight")):
        stored[f"{part}.weight"] += learned[f"{part}.lora_B.weight"] @ learned[f"{part}.lora_A.weight"]
    first_position = 2 if config["model_type"] == "roberta" else 0
    weights = {
        "words": stored["embeddings.word_embeddings.weight"],
        "positions": stored["embeddings.position_embeddings.weight"][first_position:],
        "types": stored["embeddings.token_type_embeddings.weight"],
    }
    for kind in ("weight", "bias"):
        weights[f"head.{kind}"] = learned[f"head.{kind}"]
        weights[f"norm.{kind}"] = stored[f"embeddings.LayerNorm.{kind}"]
        for layer in range(config["num_hidden_layers"]):
            at = f"encoder.layer.{layer}"
            parts = [stored[f"{at}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            weights[f"{layer}.attend.{kind}"] = np.concatenate(parts)
            weights |= {f"{layer}.{ours}.{kind}": stored[f"{at}.{theirs}.{kind}"] for ours, theirs in PARTS.items()}
    weights = {name: x.astype(np.float32, copy=False) for name, x in weights.items()}
    return Checkpoint(weights, config["num_hidden_layers"], config["num_attention_heads"], config["layer_norm_eps"])
