"""Opening ONNX models, for which the extra ``onnx`` must be installed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


@contextmanager
def needing_extra() -> Iterator[None]:
    """Around an import of one of the extra's modules: say how to install it."""
    try:
        yield
    except ImportError as error:
        raise ValueError(
            f"This needs {error.name or 'a library'}, which cannot be imported ({error}). "
            'Run pip install "riskcert[onnx]".'
        ) from None


def open_session(content: bytes, name: str, weights: Mapping[str, bytes] | None = None) -> Any:
    """Open a model from the very bytes that were hashed. ``name`` is for messages.

    ``weights`` has the files in which a large model keeps its tensors; no other file is read.
    The session runs on one thread of the processor, since sums depend on the number of threads.
    """
    with needing_extra():
        import onnxruntime
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for file, tensors in (weights or {}).items():
            Path(folder, file).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, file).write_bytes(tensors)
        folder_option = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(folder_option, folder)
        try:
            return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            raise ValueError(
                f"{name} cannot be opened as an ONNX model: {error} Export or download it again."
            ) from None
