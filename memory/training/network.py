"""A frozen encoder with trainable low-rank adapters, and the loop that fits them on a CPU."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch.nn import functional

from memory.neural.checkpoint import FILES, read_checkpoint
from memory.neural.hub import REVISIONS
from memory.neural.words import Tokens, Vocabulary

Tensor = Any
Example = TypeVar("Example")
ADAPTERS = Path(__file__).parent.parent / "neural" / "adapters"
LINEAR_PARTS = ("attend", "mix", "up", "down")
# Twice as fast where the processor has it, and far slower where it has not.
PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def attention(query: Tensor, key: Tensor, value: Tensor, padding: Tensor) -> Tensor:
    """Written out, because the backward pass of torch's fused kernel is several times slower on a CPU."""
    weights = (query @ key.transpose(-1, -2) * query.shape[-1] ** -0.5 + padding).softmax(-1)
    return (weights @ value).to(PRECISION)


class Network:
    def __init__(self, base: str, *, outputs: int, rank: int) -> None:
        (folder,) = {Path(hf_hub_download(base, name, revision=REVISIONS[base])).parent for name in FILES}
        torch.manual_seed(0)
        self.base, self.vocabulary = base, Vocabulary(folder / "tokenizer.json")
        self.checkpoint = read_checkpoint(folder)
        self.frozen = {name: torch.from_numpy(x).to(PRECISION) for name, x in self.checkpoint.weights.items()}
        width = self.checkpoint.width
        head = torch.eye(width) if outputs == width else torch.randn(outputs, width) * 0.02
        self.learned = {"head.weight": head, "head.bias": torch.zeros(outputs)}
        for name in (f"{layer}.{part}" for layer in range(self.checkpoint.layers) for part in LINEAR_PARTS):
            rows, columns = self.frozen[f"{name}.weight"].shape
            self.learned[f"{name}.a"] = torch.randn(rank, columns) / columns**0.5
            self.learned[f"{name}.b"] = torch.zeros(rows, rank)
        for tensor in self.learned.values():
            tensor.requires_grad_()

    def linear(self, name: str, x: Tensor) -> Tensor:
        a, b = (self.learned[f"{name}.{part}"].to(PRECISION) for part in "ab")
        return torch.addmm(
            functional.linear(x, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]), x @ a.T, b.T
        )

    def norm(self, name: str, x: Tensor) -> Tensor:
        gain, bias = self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
        return functional.layer_norm(x, gain.shape, gain, bias, self.checkpoint.epsilon)

    def __call__(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """The head's outputs for each token, and the mask of real tokens."""
        count, length = len(batch), -(-max(len(tokens.ids) for tokens in batch) // 4) * 4
        ids = torch.tensor([tokens.ids + [0] * (length - len(tokens.ids)) for tokens in batch])
        types = torch.tensor([tokens.types + [0] * (length - len(tokens.ids)) for tokens in batch])
        mask = torch.arange(length) < torch.tensor([len(tokens.ids) for tokens in batch])[:, None]
        x = self.frozen["words"][ids] + self.frozen["types"][types] + self.frozen["positions"][:length]
        x = self.norm("norm", x).flatten(0, 1)
        padding = (~mask[:, None, None, :]) * -1e4
        if torch.is_grad_enabled():
            x = functional.dropout(x, 0.1)
        for layer in range(self.checkpoint.layers):
            split = self.linear(f"{layer}.attend", x).view(count, length, 3, self.checkpoint.heads, -1)
            query, key, value = split.permute(2, 0, 3, 1, 4).to(torch.float32, memory_format=torch.contiguous_format)
            attended = attention(query, key, value, padding)
            x = self.norm(
                f"{layer}.mix_norm", x + self.linear(f"{layer}.mix", attended.transpose(1, 2).reshape(x.shape))
            )
            wide = functional.gelu(self.linear(f"{layer}.up", x))
            x = self.norm(f"{layer}.down_norm", x + self.linear(f"{layer}.down", wide))
        outputs = functional.linear(x.float(), self.learned["head.weight"], self.learned["head.bias"])
        return outputs.view(count, length, -1), mask

    def pooled(self, batch: Sequence[Tokens]) -> Tensor:
        outputs, mask = self(batch)
        return (outputs * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def fit(self, batches: Sequence[Example], loss_of: Callable[[Example], Tensor], *, rate: float) -> None:
        optimizer = torch.optim.AdamW(self.learned.values(), lr=rate, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
        steps, started, recent = len(batches), time.monotonic(), []
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 40, 1 - step / steps))
        for step, batch in enumerate(batches, 1):
            loss = loss_of(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.learned.values(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            recent.append(loss.item())
            if step % 100 == 0 or step == steps:
                mean, recent = sum(recent) / len(recent), []
                print(f"step {step} of {steps}: loss {mean:.3f}, {time.monotonic() - started:.0f} s", flush=True)

    def save(self, path: Path) -> None:
        save_file({name: x.detach().half() for name, x in self.learned.items()}, path, {"base": self.base})
        path.chmod(0o644)

    def load(self, path: Path) -> None:
        self.learned = {name: x.float().requires_grad_() for name, x in load_file(path).items()}


def batched(examples: Sequence[Example], length: Callable[[Example], int], size: int, seed: int) -> list[list[Example]]:
    """Shuffled batches of similar length, so that little work goes into padding."""
    chance = random.Random(seed)
    ordered = sorted(examples, key=lambda example: length(example) + chance.random() * 4)
    batches = [ordered[i : i + size] for i in range(0, len(ordered), size)]
    chance.shuffle(batches)
    return batches
