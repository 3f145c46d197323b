"""Find the files of an audit that read several, among those given for a replay."""

from collections.abc import Sequence
from pathlib import Path

from riskcert.auditing.logs.finding import Paths, find_files, located
from riskcert.certificate import CertificateError
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.source import Source, file_hash


def recorded_files(parts: Sequence[Source], given: Paths) -> dict[Path, ReadOptions]:
    """Each part's file and how it was read. Other files, such as later runs, are passed over."""
    found = {file: located(file).as_posix() for file in find_files(given, False)}
    files = {}
    for part in parts:
        named = [file for file, path in found.items() if path.endswith(f"/{part.name}")]
        if not named:
            raise ValueError(
                f"The audit read {part.name}, which is not among the files given. Give --data all "
                "its files, under the same names, or their folder."
            )
        # The hash of a folder of Parquet parts is known only once it is read.
        same = [file for file in named if file.is_dir() or file_hash(file) == part.sha256]
        if not same:
            raise CertificateError(
                f"{part.name} does not match its hash in the certificate: it was changed, or is "
                "another file."
            )
        files[same[0]] = ReadOptions.from_source(part)
    return files
