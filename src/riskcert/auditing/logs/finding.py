"""Which files an audit reads, given some files and folders, and what it calls them."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from riskcert.auditing.logs import harness
from riskcert.auditing.logs.inspect_files import is_inspect
from riskcert.tabular.files.source import Source
from riskcert.tabular.reading import JSON_LINES_SUFFIXES, PARQUET_SUFFIXES, WORKBOOK_SUFFIXES

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_TABLE_SUFFIXES = (".csv", ".tsv", *JSON_LINES_SUFFIXES, *WORKBOOK_SUFFIXES)


def is_log(file: Path) -> bool:
    return file.is_file() and (is_inspect(file) or harness.is_samples(file))


def find_files(paths: Paths, complete: bool = True) -> list[Path]:
    """Each file once, with the harness's results files. A folder of Parquet parts is one file.

    With ``complete``, a results file that has no samples beside it is refused.
    """
    given = list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    if not given:
        raise ValueError("Name a table, a log or a folder to audit.")
    files: list[Path] = []
    for path in given:
        if str(path) == "-" and len(given) > 1:
            raise ValueError("Standard input cannot be one of several tables. Save it as a file.")
        if str(path) != "-" and not path.exists():
            raise FileNotFoundError(f"There is no file {str(path)!r}.")
        files += _inside(path) if path.is_dir() else [path]
    found = (harness.results_beside(f) for f in files if f.is_file() and harness.is_samples(f))
    beside = {results.resolve(): results for results in found if results}
    for results in [f for f in files if harness.is_results(f) and f.resolve() not in beside]:
        if not (samples := harness.samples_beside(results)) and complete:
            raise ValueError(
                f"{results.name} has no samples files beside it, and holds only means. Run the "
                "harness with --log_samples, or name the files of other runs."
            )
        files += samples
    return list({file.resolve(): file for file in [*files, *beside.values()]}.values())


def located(file: Path) -> Path:
    """The whole path, in which a link keeps its own name."""
    return file.parent.resolve() / file.name


def names_of(files: Sequence[Path]) -> dict[Path, str]:
    """Base names, with as many folders as it takes to tell the files apart."""
    names: dict[Path, str] = {}
    depth = 1
    while len(names) < len(files):
        tails = {f: "/".join(located(f).parts[-depth:]) for f in files}
        uses = Counter(tails.values())
        names = {file: tail for file, tail in tails.items() if uses[tail] == 1} | names
        depth += 1
    return dict(sorted(names.items(), key=lambda entry: entry[1]))


def joint_facts(parts: Sequence[Source]) -> dict[str, str]:
    """One name and one hash for the files. The hash is of what sha256sum prints for them."""
    if len(parts) == 1:
        return {"name": parts[0].name, "sha256": parts[0].sha256}
    lines = os.fsencode("".join(f"{part.sha256}  {part.name}\n" for part in parts))
    return {"name": f"{len(parts):,} files", "sha256": hashlib.sha256(lines).hexdigest()}


def _inside(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(part[0] in "._" for part in file.relative_to(folder).parts)
    ]
    if logs := [file for file in files if is_log(file) or harness.is_results(file)]:
        return logs
    suffixes = {file: Path(file.name.lower().removesuffix(".gz")).suffix for file in files}
    if set(suffixes.values()) & set(PARQUET_SUFFIXES):
        return [folder]
    return [file for file in files if suffixes[file] in _TABLE_SUFFIXES] or [folder]
