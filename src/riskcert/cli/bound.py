"""``riskcert bound``: the functions of ``riskcert.bounds`` as a calculator."""

import inspect
import math
import sys
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from difflib import get_close_matches
from typing import Annotated, Any

from cyclopts import Parameter

from riskcert import bounds
from riskcert.cli._bound_help import MEANINGS, PURPOSES
from riskcert.cli.options import Json
from riskcert.cli.terminal import print_json, say

_DIGITS = 7
_DEFAULTS = {"delta": 0.05, "etas": bounds.DEFAULT_ETAS}
_LISTS = ("losses", "etas", "values", "counts", "coefficients", "weights")
_LISTS_OF = {"combined_rates": ("errors", "n")}
_RESULTS: dict[str, Callable[..., float]] = {
    name: function
    for name in dir(bounds)
    if inspect.isfunction(function := getattr(bounds, name))
    and function.__annotations__["return"] is float
}


def bound(
    name: str | None = None,
    /,
    *,
    json: Json = False,
    help: Annotated[bool, Parameter(alias="-h")] = False,
    **arguments: Annotated[list[str], Parameter(consume_multiple=True)],
) -> int:
    """Evaluate a named bound. With no name, list them all; with a name alone, explain that one.

    Example: riskcert bound clopper_pearson --errors 3 --n 200

    The result is rounded to the safe side; --json gives all its digits.
    """
    if name is None and (help or not arguments):
        if json:
            print_json({key: list(_parameters(key)) for key in _RESULTS})
        else:
            say("Usage: riskcert bound [NAME] [--ARGUMENT VALUE]... [--json]", "")
            say(*_about(bound), "", *_columns({key: PURPOSES[key] for key in _RESULTS}))
        return 0
    name = _known(name or "")
    if help or not (arguments or json):
        meanings = {_option(key): MEANINGS[key] for key in _parameters(name)}
        say(_usage(name), "", *_about(_RESULTS[name]), "", *_columns(meanings))
        return 0
    values = _values(name, {key.replace("-", "_"): words for key, words in arguments.items()})
    result = _RESULTS[name](**values)
    if not math.isfinite(result):
        raise ValueError(f"{name} is infinite for these arguments; use smaller ones.")
    if json:
        print_json({"bound": name, "args": values, "value": result})
    else:
        rounding = ROUND_FLOOR if name.endswith("_lower") else ROUND_CEILING
        remark = (
            f" (delta = {values['delta']})" if "delta" in values and sys.stdout.isatty() else ""
        )
        say(f"{Context(_DIGITS, rounding).plus(Decimal(result)):g}{remark}")
    return 0


def _known(name: str) -> str:
    spelled = name.replace("-", "_").lower()
    if spelled in _RESULTS:
        return spelled
    nearest = get_close_matches(spelled, _RESULTS, n=1)
    hint = f" Did you mean {nearest[0]}?" if nearest else ""
    raise ValueError(f"There is no bound {name!r}.{hint} To list them, run: riskcert bound")


def _parameters(name: str) -> dict[str, bool]:
    """Each argument's name, and whether it must be given."""
    return {
        key: parameter.default is parameter.empty and key not in _DEFAULTS
        for key, parameter in inspect.signature(_RESULTS[name]).parameters.items()
    }


def _option(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _usage(name: str) -> str:
    parameters = _parameters(name).items()
    options = (_option(key) if needed else f"[{_option(key)}]" for key, needed in parameters)
    return " ".join(["Usage: riskcert bound", name, *options])


def _about(function: Callable[..., Any]) -> list[str]:
    return (inspect.getdoc(function) or "").split("\n\nExamples")[0].replace("`", "").splitlines()


def _columns(texts: dict[str, str]) -> list[str]:
    width = max(map(len, texts))
    return [f"  {key:{width}}  {text}" for key, text in texts.items()]


def _values(name: str, given: dict[str, list[str]]) -> dict[str, Any]:
    parameters = _parameters(name)
    unknown = [_option(key) for key in given if key not in parameters]
    missing = [_option(key) for key, needed in parameters.items() if needed and key not in given]
    if unknown or missing:
        fault = f"does not take {', '.join(unknown)}" if unknown else f"needs {', '.join(missing)}"
        raise ValueError(f"{name} {fault}. {_usage(name)}. Add --help to see what they mean.")
    values = _DEFAULTS | {key: _value(name, key, words) for key, words in given.items()}
    return {key: values[key] for key in parameters if key in values}


def _value(name: str, key: str, words: list[str]) -> float | list[float]:
    numbers = [_number(key, word) for word in " ".join(words).replace(",", " ").split()]
    if key in _LISTS + _LISTS_OF.get(name, ()) or (key == "c" and len(numbers) > 1):
        return numbers
    if len(numbers) != 1:
        raise ValueError(f"{_option(key)} takes one number, got {' '.join(words)!r}.")
    return numbers[0]


def _number(key: str, word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{_option(key)} takes a finite number, got {word!r}.")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
