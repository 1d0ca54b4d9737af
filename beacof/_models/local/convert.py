"""Turn a SmolLM2 or SmolLM3 safetensors checkpoint into a GGUF file, without torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import attrs
import gguf
import numpy as np
from numpy.typing import NDArray

from beacof._errors import StopRun

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ROWS_AT_ONCE = 4096
# SmolLM3's own template thinks by default, and inserts today's date, which would spoil replay.
_WITHOUT_THINKING = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' }}"
    "{% if message['role'] == 'assistant' %}{{ '<think>\\n\\n</think>\\n' }}{% endif %}"
    "{{ message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n<think>\\n\\n</think>\\n' }}{% endif %}"
)


@attrs.frozen
class Family:
    """How the checkpoints of one family are written."""

    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str
    quantisation: str
    template: str | None = None
    """A chat template to use in place of the checkpoint's."""


_FAMILIES = {  # by model type and size of vocabulary
    ("llama", 49152): Family(gguf.MODEL_ARCH.LLAMA, "smollm", "q8_0"),
    ("smollm3", 128256): Family(gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe", "q4_0", _WITHOUT_THINKING),
}


def check_convertible(repo: str, config: dict[str, Any]) -> Family:
    """Refuse other families: a wrong pre-tokenizer or RoPE scaling would degrade replies silently."""
    family = _FAMILIES.get((config.get("model_type", ""), config.get("vocab_size", 0)))
    # llama.cpp leaves RoPE out of every fourth layer of SmolLM3, whatever the file says.
    if not family or config.get("rope_scaling") or config.get("no_rope_layer_interval", 4) != 4:
        raise StopRun(
            f"{repo} has no GGUF file, and only SmolLM2 and SmolLM3 checkpoints are converted. "
            "Name a GGUF repository or file instead: --model local/OWNER/NAME-GGUF."
        )
    return family


def convert(source: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """Write `target` from the checkpoint folder `source`, reporting (tensors done, total)."""
    config = json.loads((source / "config.json").read_text("utf-8"))
    family = check_convertible(str(source), config)
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[family.architecture])
    _describe_model(writer, config, family)
    _describe_tokenizer(writer, source, config, family)
    names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
    tensors = [tensor for file in sorted(source.glob("*.safetensors")) for tensor in _tensors(file)]
    total = len(tensors)
    while tensors:  # each is let go once it is read, or the whole checkpoint would stay in memory
        name, weights = tensors.pop(0)
        if name.endswith("q_proj.weight"):
            weights = _interleave(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = _interleave(weights, config["num_key_value_heads"])
        gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if gguf_name is None:
            raise StopRun(f"Cannot convert this checkpoint: llama.cpp has no place for the tensor {name}.")
        kind = _kind(gguf_name, weights.ndim, family)
        writer.add_tensor(gguf_name, _quantised(weights, kind), raw_dtype=kind)
        progress(total - len(tensors), total)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _kind(name: str, dimensions: int, family: Family) -> gguf.GGMLQuantizationType:
    if dimensions != 2:
        return gguf.GGMLQuantizationType.F32
    # Token probabilities are read straight off these two, so they keep eight bits.
    if name in ("token_embd.weight", "output.weight"):
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType[family.quantisation.upper()]


def _tensors(file: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    # The safetensors package cannot hand BF16 to NumPy, so the (simple) layout is read here.
    raw = np.memmap(file, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name != "__metadata__":
            first = entry["data_offsets"][0]
            yield name, np.memmap(file, _STORED_AS[entry["dtype"]], "r", start + first, tuple(entry["shape"]))


def _quantised(stored: NDArray[Any], kind: gguf.GGMLQuantizationType) -> NDArray[Any]:
    parts = (stored[first : first + _ROWS_AT_ONCE] for first in range(0, len(stored), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(_as_float32(part), kind) for part in parts])


def _as_float32(stored: NDArray[Any]) -> NDArray[np.float32]:
    if stored.dtype == np.uint16:  # BF16 is the upper half of a float32
        return np.asarray(stored.astype(np.uint32) << 16).view(np.float32)
    return np.array(stored, dtype=np.float32)


def _interleave(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Reorder each head's rows from two halves to the adjacent pairs that llama.cpp's RoPE rotates."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()
    return weights[rows]


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any], family: Family) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{family.quantisation.upper()}"])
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


def _describe_tokenizer(
    writer: gguf.GGUFWriter, source: Path, config: dict[str, Any], family: Family
) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text("utf-8"))
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    # An added token that is not special, such as <think>, must still be read as one token.
    types = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in added
    }
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(
        family.template or json.loads((source / "tokenizer_config.json").read_text("utf-8"))["chat_template"]
    )
