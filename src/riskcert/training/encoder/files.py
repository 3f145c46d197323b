"""Finding an encoder's files, in a folder or on the Hugging Face Hub."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from riskcert._util.onnx import needing_extra
from riskcert._util.progress import display
from riskcert.certificate.records import EncoderRecord

EncoderName = str | os.PathLike[str]

TOKENIZER = "tokenizer.json"
MODELS = ("onnx/model.onnx", "model.onnx")
_WEIGHTS = tuple(f"{model}{ending}" for model in MODELS for ending in ("_data", ".data"))
_SETTINGS = (
    *("modules.json", "1_Pooling/config.json", "sentence_bert_config.json"),
    *("tokenizer_config.json", "config.json"),
)
# All that can bear on a vector. No other file is downloaded or read.
_NAMES = (*MODELS, *_WEIGHTS, TOKENIZER, *_SETTINGS)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class OtherEncoderError(ValueError):
    """The files are not those that a certificate records."""


def is_folder(name: EncoderName) -> bool:
    return Path(name).expanduser().is_dir()


def find_folder(name: EncoderName, revision: str | None = None, download: bool = True) -> Path:
    """Give the folder of this name, or else that of the Hub's model ``owner/model``."""
    if is_folder(name):
        return Path(name).expanduser().resolve()
    remedy = (
        "Give --encoder (encoder= in Python) the folder that holds its tokenizer.json, or its "
        "name on the Hugging Face Hub as owner/model."
    )
    if not isinstance(name, str) or not _HUB_NAME.fullmatch(name) or Path(name).exists():
        raise ValueError(f"The encoder {os.fspath(name)!r} is not a folder here. {remedy}")
    with needing_extra():
        import huggingface_hub as hub
        from huggingface_hub import utils as bars
    if hides := display.get() is None and not bars.are_progress_bars_disabled():
        bars.disable_progress_bars()
    try:
        return Path(
            hub.snapshot_download(
                name, revision=revision, allow_patterns=list(_NAMES), local_files_only=not download
            )
        )
    except Exception as error:  # The Hub's client passes on the errors of its HTTP library.
        cause = str(error).strip().partition("\n")[0]
        state = f"cannot be downloaded ({cause})" if download else "has not been downloaded"
        raise ValueError(f"The encoder {name!r} is no folder, and {state}. {remedy}") from None
    finally:
        if hides:
            bars.enable_progress_bars()


def read_files(folder: Path, name: str) -> dict[str, bytes]:
    """Give the content of each of the encoder's files, by its path in the folder."""
    present = [file for file in _NAMES if (folder / file).is_file()]
    if TOKENIZER not in present or not set(MODELS) & set(present):
        raise ValueError(
            f"The encoder {name!r} needs {TOKENIZER}, and {' or '.join(MODELS)}. Name an ONNX "
            "export of the model, as Xenova/all-MiniLM-L6-v2 is of all-MiniLM-L6-v2."
        )
    return {file: (folder / file).read_bytes() for file in present}


def hashes_of(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {file: hashlib.sha256(content).hexdigest() for file, content in contents.items()}


def refuse_needless(recorded: EncoderRecord | None, name: EncoderName | None) -> None:
    if recorded is None and name is not None:
        raise ValueError("This run has no encoder. Leave out --encoder (encoder= in Python).")


def read_recorded(recorded: EncoderRecord, name: EncoderName, download: bool) -> dict[str, bytes]:
    """Read the files in this place, which must be just those that are recorded."""
    revision = recorded.revision if name == recorded.name else None
    contents = read_files(find_folder(name, revision, download), os.fspath(name))
    differences = hashes_of(contents).items() ^ recorded.files.items()
    if changed := sorted({file for file, _ in differences}):
        raise OtherEncoderError(
            f"{os.fspath(name)} is not the encoder that was certified, {recorded.name!r}: it "
            f"differs in {', '.join(changed)}. Give that one with --encoder (encoder= in Python), "
            "or certify again."
        )
    return contents
