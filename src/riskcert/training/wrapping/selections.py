"""Which columns a user's estimator asks for, and whether it can have them."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import Pipeline

from riskcert._util.estimator_parts import parts
from riskcert.tabular.frames import listing


class Selection(NamedTuple):
    """One entry of a ColumnTransformer, and the columns of the given table that it means."""

    transformer: Any
    selector: Any
    names: list[str]

    @property
    def is_dropped(self) -> bool:
        return isinstance(self.transformer, str) and self.transformer == "drop"

    @property
    def is_positional(self) -> bool:
        return not callable(self.selector) and not _has_names(self.selector)


def selections(estimator: Any, X: pd.DataFrame) -> list[Selection]:
    """The entries that read the table itself, and not what an earlier step made of it."""
    later = {id(owner) for owner in _fed_by_another(estimator)}
    entries = (
        (id(owner) in later, Selection(transformer, selector, _selected(selector, X)))
        for owner in parts(estimator, ColumnTransformer)
        for _, transformer, selector in owner.transformers
    )
    return [one for is_later, one in entries if not (is_later and one.is_positional)]


def reads_text(estimator: Any) -> bool:
    return bool(parts(estimator, (CountVectorizer, HashingVectorizer)))


def check_dates_not_asked_for(chosen: Iterable[Selection], dates: Collection[str]) -> None:
    for selection in chosen:
        asked = [name for name in selection.names if name in dates]
        # A selector of all text, or all numbers, is served well enough without the dates.
        is_broad = callable(selection.selector) and len(asked) < len(selection.names)
        if asked and not selection.is_dropped and not is_broad:
            refuse_dates(asked)


def refuse_dates(names: list[str]) -> NoReturn:
    raise ValueError(
        f"The estimator asks for {listing(names)}, and a calendar date is no feature: new rows "
        f"will lie beyond the dates that it learned from. Pass accept={names!r} if you answer for "
        f"that, or select what is derived from the date, such as {f'{names[0]} (weekday)'!r}."
    )


def check_selectors(chosen: Iterable[Selection], shown: pd.DataFrame, left_out: set[str]) -> None:
    """Refuse to hide a column from a selector by giving it another dtype."""
    by_dtype = [one for one in chosen if isinstance(one.selector, make_column_selector)]
    as_given = {name for one in by_dtype for name in one.names}
    as_shown = {name for one in by_dtype for name in one.selector(shown)}
    if hidden := sorted(as_given - as_shown - left_out):
        are_dates = shown[hidden[0]].dtype.kind == "M"
        kind, dtype = ("dates", "datetime") if are_dates else ("numbers", "number")
        raise ValueError(
            f"The cells of {listing(hidden)} are {kind}, so they reach the estimator as {kind}, "
            f'which no make_column_selector takes. Select with dtype_include="{dtype}" or by '
            'name; or give codes the dtype "category" and select that.'
        )


def _fed_by_another(estimator: Any) -> Iterator[ColumnTransformer]:
    for owner in parts(estimator, ColumnTransformer):
        yield from parts(owner, ColumnTransformer)[1:]
    for pipeline in parts(estimator, Pipeline):
        by_step = filter(None, (parts(step, ColumnTransformer) for _, step in pipeline.steps))
        yield from chain(*list(by_step)[1:])


def _selected(selector: Any, X: pd.DataFrame) -> list[str]:
    try:
        if callable(selector):
            selector = selector(X)
        if not _has_names(selector):
            return np.atleast_1d(X.columns.to_numpy()[selector]).tolist()
        if isinstance(selector, slice):
            return X.loc[:0, selector].columns.tolist()
    except (IndexError, KeyError):
        # It means the columns of an earlier step, or scikit-learn will report it.
        return []
    return [name for name in np.atleast_1d(selector).tolist() if name in X.columns]


def _has_names(selector: Any) -> bool:
    keys = [selector.start, selector.stop] if isinstance(selector, slice) else selector
    return any(isinstance(key, str) for key in np.atleast_1d(np.asarray(keys, dtype=object)))
