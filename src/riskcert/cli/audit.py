"""``riskcert audit``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from riskcert.cli import options
from riskcert.cli.destinations import check_destination, check_new_file
from riskcert.cli.headings import (
    COLUMNS,
    COMPARISON,
    GATES,
    JUDGE,
    MODEL_FILE,
    NUMBERS,
    OUTPUT,
    ROWS,
    RUNNING,
    SCORES,
    SLICES,
)
from riskcert.cli.terminal import say
from riskcert.report.text.numbers import counted

if TYPE_CHECKING:
    from riskcert.certificate import Certificate
    from riskcert.certificate.requests import AuditRequest

Columns = Annotated[list[str] | None, Parameter(consume_multiple=True)]


def audit(
    source: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *more: str,
    truth: options.Truth = None,
    predictions: Annotated[Columns, Parameter(name="--prediction"), COLUMNS] = None,
    scores: Annotated[Columns, Parameter(name="--score"), COLUMNS] = None,
    model_file: Annotated[Path | None, MODEL_FILE] = None,
    features: Annotated[Columns, Parameter(name="--feature"), MODEL_FILE] = None,
    model_labels: Annotated[Columns, MODEL_FILE] = None,
    trust: Annotated[options.Trust, MODEL_FILE] = False,
    cutoff: Annotated[float | None, SCORES] = None,
    lower_is_positive: Annotated[bool, SCORES] = False,
    bins: Annotated[str | None, SCORES] = None,
    losses: Annotated[Columns, Parameter(name="--loss"), COLUMNS] = None,
    correct: Annotated[Columns, COLUMNS] = None,
    slices: Annotated[Columns, Parameter(name="--slice"), SLICES] = None,
    depth: Annotated[int, SLICES] = 1,
    reference: Annotated[list[str] | None, SLICES] = None,
    group: Annotated[str | None, COLUMNS] = None,
    claims: options.Claims = None,
    positive: options.Positive = None,
    cost: options.Cost = None,
    prevalence: options.Prevalence = None,
    two_sided: options.TwoSided = False,
    model_column: Annotated[str | None, COLUMNS] = None,
    item: Annotated[Columns, COLUMNS] = None,
    where: Annotated[list[str] | None, ROWS] = None,
    accept: options.Accept = None,
    compare: Annotated[bool, Parameter(negative="--no-compare"), COMPARISON] = True,
    baseline: Annotated[str | None, COMPARISON] = None,
    margin: Annotated[float | None, GATES] = None,
    range: Annotated[str | None, Parameter(allow_leading_hyphen=True), COLUMNS] = None,
    judge: Annotated[str | None, JUDGE] = None,
    tolerance: Annotated[float | None, NUMBERS] = None,
    cap: Annotated[float | None, NUMBERS] = None,
    lower: Annotated[Columns, NUMBERS] = None,
    upper: Annotated[Columns, NUMBERS] = None,
    draw: Annotated[int | None, JUDGE] = None,
    to: Annotated[Path | None, JUDGE] = None,
    seed: Annotated[int, JUDGE] = 0,
    failed_as_wrong: Annotated[bool, ROWS] = False,
    exact: options.Exact = False,
    skip_unlabelled: options.SkipUnlabelled = False,
    delta: options.Delta = 0.05,
    attempts: options.Attempts = 1,
    scheduler: Annotated[str | None, RUNNING] = None,
    output: options.Output = options.PRINTED,
    claims_file: Annotated[Path | None, Parameter(name="--table"), OUTPUT] = None,
    require: options.Require = None,
    require_any: Annotated[list[str] | None, GATES] = None,
    markdown: Annotated[bool, OUTPUT] = False,
    reporting: options.Reporting = options.NO_COVER,
    reading: options.Reading = options.AS_FOUND,
) -> int:
    """Bound the error of given predictions, for every model, class and slice at once.

    The bounds hold together, so you may pick the best model or the worst slice after reading them.

    Example: riskcert audit log.csv --truth y --prediction 'pred_*' --slice site

    Parameters
    ----------
    source
        A table (CSV, TSV, JSON Lines, xlsx, Parquet, or - for standard input); a table for each
        model; or logs of Inspect or lm-evaluation-harness. A folder stands for its files.
    more
        Further files or folders.
    predictions
        A column of predicted labels for each model, or a pattern such as 'pred_*'.
    scores
        A column of scores for each model, for the claims auc (the default), brier and calibration.
    model_file
        An .onnx or .skops file to run on the table. Beside a column of its answers, any file: it is
        then not run, and its hash is recorded on your word.
    features
        The columns that the model file takes, in its order, if their names and number do not tell.
    model_labels
        The table's label for each of the model file's classes, in its order.
    cutoff
        With --score: predict the positive label from this score on. Fix it beforehand.
    lower_is_positive
        With --score: lower scores look positive, as with a credit score or a bone density.
    bins
        The edges between the bins of calibration, as in 0.05,0.1,0.2. By default the tenths.
    losses
        In place of both: columns of losses from 0 to 1, where 1 is wrong.
    correct
        In place of both: columns of marks or scores from 0 to 1, where 1 is right.
    slices
        A column whose levels are slices. Give a numeric one cut points, as in age:40,60.
    reference
        COLUMN=LEVEL: the level that gaps are taken from, if not the one with the most rows.
    depth
        Combine up to this many slice columns: 1, 2 or 3.
    group
        The column that names each row's patient, user or document. Each group counts once.
    model_column
        In a long table, with a row per model and item: the column that names the model.
    item
        In a long table: the column that names the item, or several that do together.
    where
        Audit only the rows with this value, as in filter=strict. Repeat it for several.
    require_any
        As --require, which every model must meet, but met if one model does.
    compare
        Compare the models in pairs, which takes a quarter of delta.
    baseline
        The model to compare the others with. Most of delta then goes to the differences from it.
    margin
        Exit with status 1 unless every other model is proved no worse than the baseline by more.
    range
        LOW,HIGH: the least and greatest possible score or loss, if not 0 and 1.
    judge
        A cheap judge's column. Rows whose true value is blank count through it.
    tolerance
        For predicted numbers: bound the share that is off by no more than this.
    cap
        For predicted numbers: bound the mean absolute error, where none counts for more than this.
    lower
        In place of --prediction: the lower ends of each model's intervals, to bound their coverage.
    upper
        The upper ends, in the same order.
    draw
        In place of an audit, mark this many random rows (or groups) to be given a true label.
    to
        With --draw: the copy of the table to write, with the marks and a blank column to fill in.
    seed
        With --draw: the seed of the draw.
    failed_as_wrong
        In logs: give failed and unscored samples the worst score, in place of stopping.
    scheduler
        The address of a Dask scheduler whose workers should do the counting.
    claims_file
        Also write every claim to this file: .csv or .tsv for a spreadsheet, .jsonl or .parquet.
    markdown
        Print Markdown for a pull request in place of the summary.
    """
    from riskcert.auditing.batch.request import request_of
    from riskcert.auditing.logs.auditing import audit_found
    from riskcert.auditing.logs.finding import find_files
    from riskcert.certificate.requests import AuditRequest
    from riskcert.cli.gate_options import audit_gates, check_margin_gate
    from riskcert.cli.output import deliver

    given = locals() | {"item": item[0] if item and not item[1:] else item}
    request = request_of({name: given.get(name) for name in AuditRequest.__struct_fields__})
    if draw is not None or to is not None:
        further = output.out, output.json, markdown, claims_file
        if any([*further, require, require_any, margin is not None]):
            raise ValueError(
                "--draw makes no certificate, so it takes no gate and no other output."
            )
        if model_file is not None:
            raise ValueError("--draw runs no model; leave out --model-file.")
        if more:
            raise ValueError("--draw takes one table, log or folder of logs.")
        return _draw(source, request, draw, to, seed, output.force, reading)
    check_margin_gate(request)
    if output.json and markdown:
        raise ValueError("Give either --json or --markdown; each is all that is printed.")
    gates = audit_gates(require, request, "--require")
    any_of = audit_gates(require_any, request, "--require-any")
    sources = [source, *more]
    files = find_files(sources)
    if model_file is None and (features or model_labels or trust):
        raise ValueError("--feature, --model-labels and --trust go with --model-file.")
    read: list[str | Path | None] = [*sources, *files, model_file]
    check_destination(output, read)
    if str(claims_file) == "-":
        raise ValueError("--table writes a file, and cannot write to standard output.")
    check_new_file(claims_file, output.force, read)
    tables = dict.fromkeys(files, reading)
    if model_file is None:
        certificate = audit_found(tables, request, scheduler)
    else:
        from riskcert.runs.own_model.auditing import audit_with_file

        wiring = features or (), model_labels or ()
        certificate = audit_with_file(tables, request, model_file, *wiring, trust, scheduler)
    status = deliver(certificate, output, reporting, gates, any_of=any_of, as_markdown=markdown)
    # After the run folder, which is replaced whole, since the table may lie in it.
    if claims_file is not None:
        _write_claims(certificate, claims_file, quietly=output.json or markdown)
    return status


def _write_claims(certificate: "Certificate", path: Path, quietly: bool) -> None:
    from riskcert.report.claims_table import claims_table
    from riskcert.tabular.files.writing import write_table

    written = write_table(claims_table(certificate), path)
    if not quietly:
        say(f"Wrote {counted(written, 'claim')} to {path}.")


def _draw(
    table: str,
    request: "AuditRequest",
    count: int | None,
    to: Path | None,
    seed: int,
    force: bool,
    reading: options.Reading,
) -> int:
    from riskcert.auditing.judged.drawing import draw_rows, true_column
    from riskcert.auditing.judged.randomness import MARK, MARK_COLUMN
    from riskcert.auditing.logs.finding import find_files

    if count is None or to is None or str(to) == "-":
        raise ValueError("To draw rows to label, give both --draw N and --to FILE.")
    check_new_file(to, force, [table, *find_files(table)])
    total = draw_rows(table, to, count, request, reading, seed)
    say(
        f"Drew {count:,} of {counted(total, 'group' if request.group else 'row')}. In {to}, fill "
        f"in {true_column(request)!r} on every row whose {MARK_COLUMN!r} is {MARK!r}, and on no "
        "other. Then audit that file with --judge."
    )
    return 0
