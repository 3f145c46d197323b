"""From texts to vectors, with the pooling and the length limit that the encoder's files state."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from joblib import cpu_count

from riskcert._util.onnx import needing_extra, open_session
from riskcert._util.progress import track
from riskcert.training.encoder.files import MODELS, TOKENIZER

# By their names in sentence-transformers. Each takes one row for each token.
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(len(tokens)) + 1),
    "lasttoken": lambda tokens: tokens[-1],
}
_USUAL_LIMIT = 512
_TRUNCATION = {"direction": "Right", "strategy": "LongestFirst", "stride": 0}
_PADDING = {"direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
_MOST_REMEMBERED = 500_000
_AT_ONCE = 256


class RunningEncoder:
    """An open encoder, which remembers the vectors that it has made.

    Each text is run alone, so no other text and no batch's padding can change its vector.
    """

    def __init__(self, files: Mapping[str, bytes], name: str) -> None:
        self._name = name
        self._vectors: dict[bytes, np.ndarray] = {}
        model = next(file for file in MODELS if file in files)
        weights = {PurePosixPath(f).name: files[f] for f in files.keys() - {model} if model in f}
        self._session = open_session(files[model], f"{model} of the encoder {name!r}", weights)
        with needing_extra():
            import tokenizers
        try:
            settings = {f: json.loads(files[f]) for f in files if f.endswith(".json")}
            self._follow(settings)
            length = self._session.get_inputs()[0].shape[-1]
            tokenizer: Any = tokenizers.Tokenizer.from_str(_tokenizer_file(settings, length))
            # From version 1.0 a tokenizer must be compiled.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        except Exception as error:  # The tokenizers raise a bare Exception.
            raise self._unusable(error) from None
        self.width = len(self._encode("a"))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Give a vector of length 1 for each text, or of zeros for a blank."""
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        vectors = {key: self._vectors.get(key) for key in keys}
        new = list({k: t for k, t in zip(keys, texts, strict=True) if vectors[k] is None}.items())
        runs = [dict(new[start : start + _AT_ONCE]) for start in range(0, len(new), _AT_ONCE)]
        with ThreadPoolExecutor(cpu_count()) as pool:
            for run in track(runs, f"Encoding {len(new):,} texts", len(runs)) if runs else ():
                made = dict(zip(run, pool.map(self._encode, run.values()), strict=True))
                if len(self._vectors) >= _MOST_REMEMBERED:
                    self._vectors = {}
                vectors |= made
                self._vectors |= made
        return np.array([vectors[key] for key in keys], np.float32).reshape(-1, self.width)

    def _follow(self, settings: Mapping[str, Any]) -> None:
        outputs = [output.name for output in self._session.get_outputs()]
        is_pooled = "sentence_embedding" in outputs
        self._output = "sentence_embedding" if is_pooled else outputs[0]
        for module in () if is_pooled else settings.get("modules.json", ()):
            if not module["type"].endswith(("Transformer", "Pooling", "Normalize")):
                raise ValueError(f"its layer {module['type']} is not in its ONNX file")
        self._poolings = _poolings(settings.get("1_Pooling/config.json", {}))
        self._lowers = settings.get("sentence_bert_config.json", {}).get("do_lower_case")
        self._inputs = {
            one.name: np.int32 if "int32" in one.type else np.int64
            for one in self._session.get_inputs()
        }

    def _encode(self, text: str) -> np.ndarray:
        try:
            tokens = self._tokenizer.encode(text.lower() if self._lowers else text)
            mask = np.array(tokens.attention_mask, dtype=bool)
            if not (text and mask.any()):
                return np.zeros(self.width, np.float32)
            offered = {"input_ids": tokens.ids, "token_type_ids": tokens.type_ids}
            offered |= {"attention_mask": mask, "position_ids": range(len(mask))}
            feed = {name: np.array([offered[name]], kind) for name, kind in self._inputs.items()}
            vector = self._session.run([self._output], feed)[0][0].astype(np.float64)
        except Exception as error:  # Neither library's errors have a base class of their own.
            raise self._unusable(error) from None
        if vector.ndim == 2:
            vector = np.concatenate([_POOLINGS[way](vector[mask]) for way in self._poolings])
        vector = np.nan_to_num(vector, posinf=0, neginf=0)
        return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)

    def _unusable(self, error: Exception) -> ValueError:
        return ValueError(
            f"The encoder {self._name!r} does not run as a sentence encoder: {error}. Export it "
            "with sentence-transformers, or name another."
        )


def _poolings(settings: Mapping[str, Any]) -> list[str]:
    """The ways of pooling that the settings choose, by name or by flag; the mean if none."""
    flags = [key for key, on in settings.items() if on and key.startswith("pooling_mode_")]
    chosen = [re.sub("^pooling_mode_|_tokens?$", "", flag) for flag in flags]
    chosen = np.atleast_1d(settings.get("pooling_mode") or chosen or "mean").tolist()
    chosen = [way.removesuffix("_tokens") for way in chosen]
    if unknown := set(chosen) - set(_POOLINGS):
        raise ValueError(f"it has the unknown pooling {min(unknown)!r}")
    return chosen


def _tokenizer_file(settings: Mapping[str, Any], length: Any) -> str:
    """The tokenizer, set to the length limit. It pads only if the model takes one ``length``."""
    tokenizer, limit, padding = settings[TOKENIZER], _length_limit(settings), None
    if isinstance(length, int):
        limit = min(limit, length)
        padding = _PADDING | (tokenizer.get("padding") or {}) | {"strategy": {"Fixed": length}}
    truncation = _TRUNCATION | (tokenizer.get("truncation") or {}) | {"max_length": limit}
    return json.dumps(tokenizer | {"truncation": truncation, "padding": padding})


def _length_limit(settings: Mapping[str, Any]) -> int:
    """The limit in tokens that sentence-transformers would use, or else the least stated."""
    if own := settings.get("sentence_bert_config.json", {}).get("max_seq_length"):
        return int(own)
    stated = [
        (settings[TOKENIZER].get("truncation") or {}).get("max_length"),
        settings.get("tokenizer_config.json", {}).get("model_max_length"),
        settings.get("config.json", {}).get("max_position_embeddings"),
    ]
    # A tokenizer with no limit states 1e30.
    return int(min((one for one in stated if one and one < 1e9), default=_USUAL_LIMIT))
