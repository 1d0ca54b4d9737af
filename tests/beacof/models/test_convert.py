"""Converting checkpoints, on tiny made-up ones that stand in for the hub's."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import gguf
import huggingface_hub as hub
import jinja2
import numpy as np
import pytest

from beacof import BeacofError
from beacof._models.local.convert import check_convertible
from beacof._models.local.weights import locate

SMOLLM2 = {"model_type": "llama", "vocab_size": 49152}
SMOLLM3 = {"model_type": "smollm3", "vocab_size": 128256, "no_rope_layer_interval": 4}
SHAPE = {
    "num_hidden_layers": 1,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "hidden_size": 32,
    "intermediate_size": 32,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-6,
    "rope_theta": 5e6,
    "bos_token_id": 0,
    "eos_token_id": 3,
}
TOKENIZER = {
    "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]},
    "added_tokens": [
        {"id": 4, "content": "<think>", "special": False},
        {"id": 3, "content": "<|im_end|>", "special": True},
    ],
}
TENSORS = {
    "model.embed_tokens.weight": np.ones((5000, 32)),
    "model.layers.0.self_attn.k_proj.weight": np.arange(8).repeat(32).reshape(8, 32),
    "model.norm.weight": np.ones(32),
}


def safetensors() -> bytes:
    header, data = {}, b""
    for name, values in TENSORS.items():
        stored = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += stored
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def converted(family: dict[str, Any], folder: Path) -> Path:
    files = {
        "config.json": json.dumps(family | SHAPE).encode(),
        "tokenizer.json": json.dumps(TOKENIZER).encode(),
        "tokenizer_config.json": b'{"chat_template": "its own"}',
        "model.safetensors": safetensors(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEACOF_CACHE", str(folder / "cache"))
        patch.setattr(hub, "list_repo_files", lambda repo: list(files))
        patch.setattr(hub, "hf_hub_download", lambda repo, name: folder / name)
        patch.setattr(hub, "get_hf_file_metadata", lambda url: SimpleNamespace(size=1))
        path = locate("some/model-v1.5", lambda said: None)
        assert locate("some/model-v1.5", pytest.fail) == path
    return path


@pytest.mark.parametrize(
    ("family", "architecture", "pre_tokenizer", "kind"),
    [(SMOLLM2, "llama", "smollm", "Q8_0"), (SMOLLM3, "smollm3", "smaug-bpe", "Q4_0")],
)
def test_each_family_is_converted_once_in_its_own_way(
    family: dict[str, Any], architecture: str, pre_tokenizer: str, kind: str, tmp_path: Path
) -> None:
    path = converted(family, tmp_path)
    assert path.name == f"some--model-v1.5.{kind.lower()}.gguf"
    file = gguf.GGUFReader(path)
    assert file.fields["general.architecture"].contents() == architecture
    assert file.fields["tokenizer.ggml.pre"].contents() == pre_tokenizer
    assert [tensor.tensor_type.name for tensor in file.tensors] == ["Q8_0", kind, "F32"]
    embedding, keys, _ = (gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in file.tensors)
    assert embedding.shape == (5000, 32)
    assert keys[:, 0].round().tolist() == [0, 2, 1, 3, 4, 6, 5, 7]


def test_added_tokens_join_the_vocabulary(tmp_path: Path) -> None:
    fields = gguf.GGUFReader(converted(SMOLLM3, tmp_path)).fields
    assert fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "ab", "<|im_end|>", "<think>"]
    kinds = fields["tokenizer.ggml.token_type"].contents()
    assert kinds[2:] == [gguf.TokenType.NORMAL, gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED]


def test_smollm3_neither_thinks_nor_is_told_the_date(tmp_path: Path) -> None:
    template = gguf.GGUFReader(converted(SMOLLM3, tmp_path)).fields["tokenizer.chat_template"].contents()
    messages = [{"role": "user", "content": "Hello."}]
    assert jinja2.Template(template).render(messages=messages, add_generation_prompt=True) == (
        "<|im_start|>user\nHello.<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n"
    )


def test_smollm2_keeps_its_own_template(tmp_path: Path) -> None:
    fields = gguf.GGUFReader(converted(SMOLLM2, tmp_path)).fields
    assert fields["tokenizer.chat_template"].contents() == "its own"


@pytest.mark.parametrize("change", [{"rope_scaling": {"type": "yarn"}}, {"no_rope_layer_interval": 3}])
def test_a_smollm3_with_other_positions_is_refused(change: dict[str, Any]) -> None:
    with pytest.raises(BeacofError, match="only SmolLM2 and SmolLM3"):
        check_convertible("some/model", SMOLLM3 | change)
