"""``riskcert certify``"""

from dataclasses import replace
from typing import Annotated, Literal

from cyclopts import Parameter

from riskcert.cli import options
from riskcert.cli.headings import CLAIMS, COLUMNS, MODEL, NUMBERS, RUNNING


def certify(
    table: options.Table,
    /,
    *,
    target: Annotated[str, COLUMNS],
    output: options.Output = options.PRINTED,
    method: Annotated[
        Literal["holdout", "compression", "refit", "progressive"] | None, MODEL
    ] = None,
    model: Annotated[
        Literal["auto", "rules", "scm", "linear", "forest", "boosting", "svm"], MODEL
    ] = "auto",
    claims: options.Claims = None,
    positive: options.Positive = None,
    cost: options.Cost = None,
    prevalence: options.Prevalence = None,
    two_sided: options.TwoSided = False,
    group: Annotated[str | None, COLUMNS] = None,
    time: Annotated[str | None, COLUMNS] = None,
    drop: Annotated[list[str] | None, COLUMNS] = None,
    unlabelled: Annotated[str | None, MODEL] = None,
    sensitivity: Annotated[float | None, CLAIMS] = None,
    specificity: Annotated[float | None, CLAIMS] = None,
    precision: Annotated[float | None, CLAIMS] = None,
    max_error: Annotated[float | None, CLAIMS] = None,
    regression: Annotated[bool | None, Parameter(negative="--no-regression"), NUMBERS] = None,
    coverage: Annotated[float | None, CLAIMS] = None,
    tolerance: Annotated[float | None, NUMBERS] = None,
    cap: Annotated[float | None, NUMBERS] = None,
    encoder: Annotated[str | None, MODEL] = None,
    accept: options.Accept = None,
    attempts: options.Attempts = 1,
    require: options.Require = None,
    skip_unlabelled: options.SkipUnlabelled = False,
    delta: options.Delta = 0.05,
    seed: Annotated[options.Seed, RUNNING] = 0,
    jobs: Annotated[options.Jobs, RUNNING] = None,
    reporting: options.Reporting = options.NO_COVER,
    reading: options.Reading = options.AS_FOUND,
) -> int:
    """Train a model on a table, and bound its error.

    Example: riskcert certify patients.csv --target diagnosis --sensitivity 0.9 --positive ill

    Without --out the run is saved in riskcert-run, or riskcert-run-2 if that exists, and so on.

    Parameters
    ----------
    target
        The column to predict.
    method
        How to certify. The default, holdout, gives the smallest bound.
    model
        auto blends several kinds; rules and scm give rules that a person can read.
    group
        A column, such as the patient, whose rows belong together and count once.
    time
        A column of dates or numbers. Train on earlier rows, and bound the average over the later
        ones. That allows for drift, and says nothing of the future.
    drop
        A column to leave out. Repeat it for several.
    unlabelled
        A table of further rows without labels, for the method refit.
    sensitivity
        Set the threshold so that this sensitivity is guaranteed.
    specificity
        Set the threshold so that this specificity is guaranteed.
    precision
        Set the threshold so that this precision is guaranteed.
    max_error
        Answer only the rows that the model is sure of, with at most this error among them.
    regression
        Predict the target as a number, or as classes. By default its values tell which.
    coverage
        The share of new rows whose set of labels, or interval, must hold the truth. With --claim
        per_class, the share of each class. For a number it is 0.9 by default.
    tolerance
        For a number: also bound the share of predictions that are off by no more than this.
    cap
        For a number: also bound the mean absolute error, where none counts for more than this.
    encoder
        A sentence encoder for free text: a name on the Hugging Face Hub, or a folder.
    """
    from riskcert.certificate.aims import Aim, is_out_of_reach
    from riskcert.certificate.coverage import why_unbounded
    from riskcert.certificate.metrics import CUT_OFF_RATES, NUMERIC_METRICS
    from riskcert.certificate.requests import TrainingRequest
    from riskcert.certificate.terms import with_cost
    from riskcert.cli.destinations import check_destination
    from riskcert.cli.gate_options import parse_gates, target_gates
    from riskcert.cli.output import deliver
    from riskcert.runs.certify_table import certify_table
    from riskcert.runs.folder import first_free
    from riskcert.tabular.costs import read_costs

    targets, aim = target_gates(sensitivity, specificity), Aim.asked(locals())
    rates = tuple(aim.shares) if aim else CUT_OFF_RATES if targets else ()
    # What a run claims depends on its target, so the gates are read again once that is known.
    numeric = [name for name in NUMERIC_METRICS if any(t.startswith(name) for t in require or ())]
    parse_gates(require, [*with_cost(claims or ["error"], cost), *rates, *numeric])
    output = replace(output, out=output.out or first_free("riskcert-run"))
    check_destination(output, [table, unlabelled])
    request = options.request_from(TrainingRequest, locals() | {"cost": read_costs(cost)})
    fitted = certify_table(table, request, reading, unlabelled, jobs, encoder)
    certificate = fitted.certificate_
    gates = [*targets, *parse_gates(require, [*certificate.record.request.claims, *rates])]
    status = deliver(certificate, output, reporting, gates, model=fitted)
    return status or len(why_unbounded(certificate)) or int(is_out_of_reach(certificate))
