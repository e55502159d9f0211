"""Lore's own learned parts: a public encoder plus a small adapter, merged into the cache on first use."""

import hashlib
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from django.conf import settings
from safetensors import safe_open
from tokenizers import Tokenizer

from memory.neural.checkpoint import FILES, Floats, read_checkpoint
from memory.neural.hub import model_folder
from memory.neural.runtime import on_all_cores, open_session
from memory.neural.words import Tokens, Vocabulary, words_of
from memory.work.locks import file_lock
from memory.work.progress import notice

ADAPTERS = Path(__file__).parent / "adapters"
PARTS = ("reader", "subjects", "links", "answers")
GRAPH_VERSION = 3


@cache
def vocabulary_of(tokenizer_json: str) -> Vocabulary:
    """Models with the same tokenizer share one, which takes 50 ms to compile."""
    tokenizer = Tokenizer.from_str(tokenizer_json)
    tokenizer.padding = tokenizer.truncation = None
    compiled = tokenizer.compile()
    return Vocabulary(lambda text: compiled.encode(text).ids, is_roberta=compiled.token_to_id("[CLS]") is None)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.vocabulary = vocabulary_of((folder / "tokenizer.json").read_text("utf-8"))
        self.session = open_session(folder / "model.onnx")

    def outputs(self, tokens: Tokens) -> Floats:
        """The head's outputs for each token."""
        feed = {"ids": tokens.ids, "types": tokens.types, "positions": range(len(tokens.ids))}
        result: Floats = self.session.run(None, {name: np.array([x], np.int64) for name, x in feed.items()})[0][0]
        return result

    def vectors(self, texts: Sequence[str]) -> list[Floats]:
        means = on_all_cores(lambda text: self.outputs(self.vocabulary.encode(text)).mean(axis=0), texts)
        return [mean / np.linalg.norm(mean) for mean in means]

    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return on_all_cores(
            lambda pair: float(self.outputs(self.vocabulary.encode(pair[0], words_of(pair[1])))[0, 0]), pairs
        )


def built_folder(name: str) -> Path:
    digest = hashlib.sha256((ADAPTERS / f"{name}.safetensors").read_bytes()).hexdigest()[:12]
    return Path(settings.LORE_CACHE, "built", f"{name}-{GRAPH_VERSION}-{digest}")


@cache
def encoder(name: str) -> Encoder:
    """One of `PARTS`. Raises `ModelUnavailable`."""
    folder = built_folder(name)
    if not (folder / "model.onnx").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with file_lock(folder / "lock"):
            if not (folder / "model.onnx").exists():
                build(ADAPTERS / f"{name}.safetensors", folder)
    return Encoder(folder)


def build(adapter: Path, folder: Path) -> None:
    from memory.neural.graph import build_graph  # `onnx` is slow to import, and needed only here

    with safe_open(adapter, "np") as file:
        base = model_folder(file.metadata()["base"], FILES)
    notice(f"Preparing the {adapter.stem} model (once)...")
    shutil.copyfile(base / "tokenizer.json", folder / "tokenizer.json")
    (folder / "draft").write_bytes(build_graph(read_checkpoint(base, adapter)))
    (folder / "draft").rename(folder / "model.onnx")
