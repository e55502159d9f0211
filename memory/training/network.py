"""A public encoder with low-rank adapters and a linear head, and the loop that fits them."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from safetensors.torch import save_file
from torch.nn import functional
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from memory.neural.revisions import REVISIONS
from memory.neural.words import Tokens, Vocabulary

Tensor = Any
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOKENS_A_PASS, WORKERS = (24_000, 3) if DEVICE == "cuda" else (1_000, 0)
WARM_UP_STEPS = 60


def vocabulary_of(base: str) -> Vocabulary:
    tokenizer = AutoTokenizer.from_pretrained(base, revision=REVISIONS[base])
    return Vocabulary(tokenizer.encode, is_roberta=tokenizer.cls_token != "[CLS]")


@dataclass
class Batch:
    """Texts of any lengths, padded in groups of like length so that little work goes into padding."""

    groups: list[tuple[Tensor, Tensor, Tensor]]
    places: Tensor
    """Where each text is among the groups' rows."""

    @classmethod
    def of(cls, texts: Sequence[Tokens]) -> "Batch":
        order = sorted(range(len(texts)), key=lambda place: -len(texts[place].ids))
        waiting, groups = [texts[place] for place in order], []
        while waiting:
            length = -(-len(waiting[0].ids) // 8) * 8
            group, waiting = waiting[: TOKENS_A_PASS // length], waiting[TOKENS_A_PASS // length :]
            ids = torch.tensor([each.ids + [1] * (length - len(each.ids)) for each in group])
            types = torch.tensor([each.types + [0] * (length - len(each.ids)) for each in group])
            groups.append((ids, types, torch.arange(length) < torch.tensor([[len(each.ids)] for each in group])))
        return cls(groups, torch.tensor(order).argsort())


@dataclass
class Step:
    batch: Batch
    targets: dict[str, Tensor]


class Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, base: str, *, outputs: int, rank: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        encoder = AutoModel.from_pretrained(
            base, revision=REVISIONS[base], add_pooling_layer=False, attention_probs_dropout_prob=0.0
        )
        # With alpha equal to the rank, an adapter is merged by adding the product of its two matrices.
        adapters = LoraConfig(r=rank, lora_alpha=rank, target_modules=["query", "key", "value", "dense"])
        self.base, self.vocabulary = base, vocabulary_of(base)
        self.encoder = inject_adapter_in_model(adapters, encoder)
        self.head = torch.nn.Linear(encoder.config.hidden_size, outputs)
        if outputs == encoder.config.hidden_size:  # it starts as the embedder that it was
            torch.nn.init.eye_(self.head.weight)
        torch.nn.init.zeros_(self.head.bias)
        self.to(DEVICE).eval()

    def forward(self, batch: Batch) -> Tensor:
        """The head's outputs for each token of each text. They are zero on padding."""
        longest, outputs = batch.groups[0][0].shape[1], []
        for group in batch.groups:
            ids, types, mask = (each.to(DEVICE, non_blocking=True) for each in group)
            with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
                states = self.encoder(input_ids=ids, token_type_ids=types, attention_mask=mask).last_hidden_state
            outputs.append(
                functional.pad(self.head(states.float()) * mask[..., None], (0, 0, 0, longest - ids.shape[1]))
            )
        return torch.cat(outputs)[batch.places.to(DEVICE)]

    def fit(
        self,
        step_of: Callable[[random.Random], Step],
        loss_of: Callable[[Tensor, dict[str, Tensor]], Tensor],
        *,
        steps: int,
        rate: float,
    ) -> None:
        learned = [each for each in self.parameters() if each.requires_grad]
        optimizer = torch.optim.AdamW(learned, lr=rate, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, WARM_UP_STEPS, steps)
        # Each step has a seed of its own, so that any number of workers draw the same examples.
        drawn = DataLoader(
            range(steps), batch_size=None, collate_fn=lambda seed: step_of(random.Random(seed)), num_workers=WORKERS
        )
        started, recent = time.monotonic(), []
        self.train()
        for number, step in enumerate(drawn, 1):
            loss = loss_of(self(step.batch), {name: x.to(DEVICE) for name, x in step.targets.items()})
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learned, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            recent.append(loss.detach())
            if number % 100 == 0 or number == steps:
                mean, recent = torch.stack(recent).mean(), []
                print(f"Step {number} of {steps}: loss {mean:.3f}, {time.monotonic() - started:.0f} s", flush=True)
        self.eval()

    def save(self, path: Path) -> None:
        adapters = get_peft_model_state_dict(self.encoder, save_embedding_layers=False)
        learned = adapters | self.head.state_dict(prefix="head.")
        save_file(
            {name: x.detach().half().cpu().contiguous() for name, x in learned.items()}, path, {"base": self.base}
        )
        path.chmod(0o644)
