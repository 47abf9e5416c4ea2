"""Runs a BERT sentence encoder on the CPU in 8-bit integers, with CTranslate2.

CTranslate2's own converter needs PyTorch, which is gigabytes. So the weights are handed to it here, by name.
"""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import specs
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from wirecoder.pretrained.models import POOLING
from wirecoder.support.errors import WirecoderError

TOKENS = 64
"""How much of a text is read: a headline and a lead. Twice as much takes twice as long, for about a point."""

_TEXTS_AT_ONCE = 16
_MOST_THREADS = 8


class Bert:
    def __init__(self, folder: Path) -> None:
        self._threads = int(os.environ.get("OMP_NUM_THREADS") or min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            spec = _specification(folder)
            pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
        except Exception as error:  # The tokenizer's and the weights' libraries raise a bare Exception.
            raise WirecoderError(f"cannot read the model in {folder}: {error}") from None
        self._pools_first = bool(pooling.get("pooling_mode_cls_token"))
        with TemporaryDirectory() as converted:
            spec.save(converted)
            self._encoder = ctranslate2.Encoder(
                converted, compute_type="auto", inter_threads=self._threads, intra_threads=1
            )

    def words(self) -> list[str]:
        """The tokenizer's pieces that are whole words, commonest first."""
        pieces = sorted(self._tokenizer.get_vocab().items(), key=lambda entry: entry[1])
        marks_starts = any(piece.startswith("▁") for piece, _ in pieces[:1000])
        words = (piece.removeprefix("▁") for piece, _ in pieces if piece.startswith("▁") == marks_starts)
        return [word for word in words if word.isalpha() and len(word) > 1]

    def vectors(self, texts: Sequence[str]) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Each text's position and its vector, shortest text first, so that a batch needs little padding."""
        encodings = self._tokenizer.encode_batch(list(texts), padding=None, truncation=Truncation(TOKENS))
        tokens = [list(map(int, encoding.ids)) for encoding in encodings]
        order = sorted(range(len(texts)), key=lambda text: len(tokens[text]))
        batches = [order[start : start + _TEXTS_AT_ONCE] for start in range(0, len(order), _TEXTS_AT_ONCE)]

        def pooled(batch: list[int]) -> list[tuple[int, NDArray[np.float32]]]:
            states = np.array(self._encoder.forward_batch([tokens[text] for text in batch]).last_hidden_state)
            ends = (1 if self._pools_first else len(tokens[text]) for text in batch)
            return [(text, state[:end].mean(0)) for text, state, end in zip(batch, states, ends, strict=True)]

        with ThreadPoolExecutor(self._threads) as pool:
            for done in pool.map(pooled, batches):
                yield from done


def _specification(folder: Path) -> Any:
    config = json.loads((folder / "config.json").read_bytes())
    if (kind := config.get("model_type")) != "bert" or config["hidden_act"] != "gelu":
        raise ValueError(f"it is of the type {kind!r}, and only sentence encoders of the type 'bert' can be run")
    weights = {
        name.removeprefix("bert."): values.astype(np.float32, copy=False)
        for name, values in load_file(folder / "model.safetensors").items()
    }

    def set_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    def set_linear(linear: Any, *names: str) -> None:
        linear.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        linear.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of the first type, so that type's embedding can be added to each position's.
    first_type = weights["embeddings.token_type_embeddings.weight"][0]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"] + first_type
    set_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        stem, attention = f"encoder.layer.{number}", layer.self_attention
        set_linear(attention.linear[0], *(f"{stem}.attention.self.{part}" for part in ("query", "key", "value")))
        set_linear(attention.linear[1], f"{stem}.attention.output.dense")
        set_norm(attention.layer_norm, f"{stem}.attention.output")
        set_linear(layer.ffn.linear_0, f"{stem}.intermediate.dense")
        set_linear(layer.ffn.linear_1, f"{stem}.output.dense")
        set_norm(layer.ffn.layer_norm, f"{stem}.output")

    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    spec.validate()
    spec.optimize("int8")
    return spec
