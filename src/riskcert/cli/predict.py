"""``riskcert predict``"""

from pathlib import Path
from typing import Annotated

from riskcert.cli import options
from riskcert.cli.headings import OUTPUT
from riskcert.cli.terminal import complain, print_json, say


def predict(
    run: Path,
    table: options.Table,
    /,
    *,
    out: Annotated[Path | None, OUTPUT] = None,
    keep: list[str] | None = None,
    probabilities: bool = False,
    data: options.Data = None,
    unlabelled: options.Unlabelled = None,
    encoder: options.Encoder = None,
    trust: options.Trust = False,
    json: options.Json = False,
    force: options.Force = False,
    reading: options.Reading = options.AS_FOUND,
) -> int:
    """Label new rows with a certified model, one output row for each input row.

    Example: riskcert predict run new.csv --keep patient_id --out predictions.csv

    A model of a number also writes the ends of each row's interval, as lower and upper.
    After --max-error, the column answered marks the rows that are not left blank. After --coverage,
    the column set lists the labels that a row may have.

    Parameters
    ----------
    run
        The run folder that certify wrote.
    out
        A CSV, Parquet or JSON Lines file to write, in place of standard output.
    keep
        A column to copy beside the predictions, such as an id. Repeat it for several.
    probabilities
        Add each class's estimated probability. These are not certified.
    """
    from riskcert.cli.destinations import check_new_file
    from riskcert.runs.folder import Run
    from riskcert.runs.loading import read_model
    from riskcert.runs.predict_table import Predictions
    from riskcert.runs.sources import Sources
    from riskcert.tabular.files.writing import print_json_list, write_table
    from riskcert.tabular.reading import open_table

    options.check_needs_data(data, unlabelled=unlabelled)
    check_new_file(out, force, [run, table, data, unlabelled])
    stored, sources = Run.open(run), None if data is None else Sources(data, unlabelled)
    stored.certificate.verify()
    model, _ = read_model(stored, trust, sources, encoder, predict_only=True)
    with open_table(table, reading) as opened:
        predictions = Predictions(model, opened, keep or [], probabilities, reading)
        if out is None and json:
            print_json_list(predictions)
        elif out is None:
            write_table(predictions, None)
        elif json:
            print_json({"rows": write_table(predictions, out), "out": str(out)})
        else:
            say(f"Predictions written to {out}: {write_table(predictions, out):,}.")
        for note in predictions.notes():
            complain(note)
    return 0
