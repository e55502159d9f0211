"""Fetch llama.cpp and a tiny model into Lore's cache, and serve it on loopback."""

import asyncio
import json
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def installed_server(folder):
    from rattler import VirtualPackage, install, solve

    async def fetch():
        records = await solve(["conda-forge"], ["llama.cpp * cpu*"], virtual_packages=VirtualPackage.detect())
        await install(records, target_prefix=folder, show_progress=False)

    if not (server := folder / "bin/llama-server").exists():
        asyncio.run(fetch())
    return server


def tensors_in(path):
    """numpy has no bfloat16, which is the upper half of a float32."""
    raw = np.memmap(path, np.uint8, "r")
    start = 8 + int(raw[:8].view("<u8")[0])
    for name, about in json.loads(bytes(raw[8:start])).items():
        if name != "__metadata__":
            first, last = about["data_offsets"]
            halves = raw[start + first : start + last].view("<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(about["shape"])


def convert(target):
    import gguf

    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(MODEL, name)).read_text())
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(draft := target.with_suffix(".part"), "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in special else 1 for token in tokens])  # control, or normal
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in tensors_in(hf_hub_download(MODEL, "model.safetensors")):
        if count := heads.get(name.split(".")[-2]):
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        writer.add_tensor(
            names.get_name(name, (".weight",)), tensor.astype(np.float16 if tensor.ndim > 1 else np.float32)
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    draft.rename(target)


@contextmanager
def llama_server(cache):
    server, model = installed_server(cache / "llama.cpp"), cache / "smollm2-135m.gguf"
    if not model.exists():
        convert(model)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # So small a model may repeat itself until its context is full.
    options = f"--host 127.0.0.1 --port {port} -c 512 -t 1 --temp 0 --jinja --log-disable"
    with subprocess.Popen([server, "-m", model, *options.split()]) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()
