"""Turn a Llama-architecture safetensors checkpoint into a q8_0 GGUF file, without torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from beacof._errors import StopRun

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


def check_convertible(repo: str, config: dict[str, Any]) -> None:
    """Refuse other families: a wrong pre-tokenizer or RoPE scaling would degrade replies silently."""
    smollm = config.get("model_type") == "llama" and config.get("vocab_size") == 49152
    if not smollm or config.get("rope_scaling"):
        raise StopRun(
            f"{repo} has no GGUF file, and only SmolLM2 checkpoints are converted. "
            "Name a GGUF repository or file instead: --model local/OWNER/NAME-GGUF."
        )


def convert(source: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """Write `target` from the checkpoint folder `source`, reporting (tensors done, total)."""
    config = json.loads((source / "config.json").read_text("utf-8"))
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = [tensor for file in sorted(source.glob("*.safetensors")) for tensor in _tensors(file)]
    for done, (name, stored) in enumerate(tensors, 1):
        weights = _as_float32(stored)
        if name.endswith("q_proj.weight"):
            weights = _interleave(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = _interleave(weights, config["num_key_value_heads"])
        gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if gguf_name is None:
            raise StopRun(f"Cannot convert this checkpoint: llama.cpp has no place for the tensor {name}.")
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(gguf_name, gguf.quantize(weights, kind), raw_dtype=kind)
        progress(done, len(tensors))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(file: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    # The safetensors package cannot hand BF16 to NumPy, so the (simple) layout is read here.
    raw = np.memmap(file, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            yield (
                name,
                raw[start + first : start + last].view(_STORED_AS[entry["dtype"]]).reshape(entry["shape"]),
            )


def _as_float32(stored: NDArray[Any]) -> NDArray[np.float32]:
    if stored.dtype == np.uint16:  # BF16 is the upper half of a float32
        return np.asarray(stored.astype(np.uint32) << 16).view(np.float32)
    return np.array(stored, dtype=np.float32)


def _interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Reorder each head's rows from two halves to the adjacent pairs that llama.cpp's RoPE rotates."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()
    return weights[rows]


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text("utf-8"))
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(
        json.loads((source / "tokenizer_config.json").read_text("utf-8"))["chat_template"]
    )
