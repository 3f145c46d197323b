"""The manual's examples run: each page's Python blocks and ``riskcert`` lines, in order."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield code
        else:
            lines = code.replace("\\\n", " ").splitlines()
            commands = (shlex.split(line, comments=True) for line in lines)
            yield from (words[1:] for words in commands if words[:1] == ["riskcert"])


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, cli):
    names = {"__name__": "example"}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        else:
            result = cli(*example)
            assert result.status in (0, 1), f"riskcert {shlex.join(example)}: {result.err}"
            assert "Not verified" not in result.err


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
        for path in sorted(ROOT.glob("src/**/*.py"))
        if ">>> " in path.read_text(encoding="utf-8")
    ],
)
def test_the_docstring_examples_run(module):
    results = doctest.testmod(importlib.import_module(module))
    assert (results.failed, bool(results.attempted)) == (0, True)


@pytest.mark.parametrize(
    "package", ["riskcert", "riskcert.auditing", "riskcert.classes", "riskcert.compression"]
)
def test_the_api_reference_lists_every_public_name(package):
    """The generator cannot read the names of a package that imports them lazily."""
    listed = re.findall(r"\w+", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
    assert set(importlib.import_module(package).__all__) - set(listed) <= {"__version__"}
