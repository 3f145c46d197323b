"""The templates, in which every value is escaped text unless it is marked as markup."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from riskcert._util.text import printable
from riskcert.certificate import Certificate
from riskcert.report.withholding import Withholding

LONGEST_TEXT = 1_000


def fill(template: str, certificate: Certificate, **values: Any) -> str:
    """Render a template of this package, with what every view of a certificate shows."""
    hide = Withholding(certificate)
    values |= {"headline": hide.headline(), "assumptions": hide.assumptions()}
    values |= {"cover": certificate.record.cover}
    return _environment().get_template(template).render(values, certificate=certificate)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("riskcert.report.page"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["whole"] = lambda text: escape(printable(text))
    return environment


def _as_text(value: Any) -> Any:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    if len(value) > LONGEST_TEXT:
        # The end is kept, since that is where a sentence states its bound.
        value = f"{value[: LONGEST_TEXT // 2]} … {value[-LONGEST_TEXT // 2 :]}"
    return printable(value)
