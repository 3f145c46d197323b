"""Alarm delay, false alarms and speed of the monitor: python benchmarks/monitor.py"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from _measuring import print_row, timed
from msgspec.structs import replace

from riskcert import Monitor, bounds
from riskcert.auditing.monitor.table import monitor_table
from riskcert.certificate.requests import MonitorRequest

LIMIT, DELTA = 0.1, 0.05


def alarm_delays(rng):
    print("| Rows at 5% error | Then | Median delay | 90th percentile |\n|---|---|---|---|")
    for calm in (4_000, 1_000_000):
        starts = [Monitor(DELTA, LIMIT).update(rng.random(calm + 7 * i) < 0.05) for i in range(20)]
        for rate in (0.3, 0.15):
            delays = [
                Monitor.from_json(start.to_json()).update(rng.random(20_000) < rate).alarm_row
                - start.n
                for start in starts * 10
            ]
            median, late = np.percentile(delays, [50, 90])
            print(f"| {calm:,} | {rate:.0%} | {median:,.0f} rows | {late:,.0f} rows |")


def rate_delays(rng, calm=4_000):
    """Positives are 5% of the rows. A model with sensitivity 90% stops flagging anyone."""
    print("\n| Limit | Median delay | 90th percentile | Alarms |\n|---|---|---|---|")
    limits = {"error": 0.12, "sensitivity": 0.8, "selection_rate": (0.05, None)}
    delays = {name: [] for name in limits}
    for start in calm + 7 * np.arange(200):
        truth, flagged = labels(rng, start + 5_000)
        flagged[start:] = False
        monitor = Monitor(DELTA, limits, positive=True).update_labels(truth, flagged)
        for name, row in monitor.alarms.items():
            delays[name].append(row - start)
    for name, found in delays.items():
        cells = (
            [f"{rows:,.0f} rows" for rows in np.percentile(found, [50, 90])] if found else ["", ""]
        )
        print(f"| {name} | {' | '.join(cells)} | {len(found)} of 200 |")


def labels(rng, rows):
    truth = rng.random(rows) < 0.05
    return truth, rng.random(rows) < np.where(truth, 0.9, 0.08)


def false_alarms(rng, streams=1000, rows=20_000):
    """The peer is common practice: an exact binomial bound, recomputed every 100 rows."""
    print("\n| True error | False alarms | Binomial bound every 100 rows |\n|---|---|---|")
    looks = np.arange(100, rows + 1, 100)
    for rate in (0.05, LIMIT):
        ours = peer = 0
        for _ in range(streams):
            losses = rng.random(rows) < rate
            ours += Monitor(DELTA, LIMIT).update(losses).alarm
            right = looks - losses.cumsum()[looks - 1]
            peer += (1 - bounds.clopper_pearson_array(right, looks, DELTA) > LIMIT).any()
        print(f"| {rate:.0%} | {ours / streams:.1%} | {peer / streams:.1%} |")


def speed(rng):
    print("\n| Input | Rows | Rows a second |\n|---|---|---|")

    def report(name, rows, work, *arguments):
        print_row(name, f"{rows:,}", f"{rows / timed(work, *arguments)[1]:,.0f}")

    for name, rows, rate, limit in [
        ("Array, no limit", 10**7, 0.05, None),
        ("Array, error half the limit", 10**6, 0.05, LIMIT),
        ("Array, error half the limit", 10**7, 0.05, LIMIT),
        ("Array, error at the limit", 10**7, LIMIT, LIMIT),
        ("Array, error at a limit of 50%", 10**7, 0.5, 0.5),
    ]:
        report(name, rows, Monitor(DELTA, limit).update, rng.random(rows) < rate)
    singly = map(Monitor(DELTA, LIMIT).update, (rng.random(20_000) < 0.05).tolist())
    report("One loss a call", 20_000, list, singly)

    limits = {"error": 0.12, "sensitivity": 0.8, "specificity": 0.85, "precision": 0.3, "npv": 0.98}
    every = Monitor(DELTA, limits | {"selection_rate": (0.05, 0.2)}, positive=True)
    report(
        "Labels, limits on the error and five rates",
        10**7,
        every.update_labels,
        *labels(rng, 10**7),
    )

    request = MonitorRequest(truth="y", prediction="p", limit=LIMIT)
    with tempfile.TemporaryDirectory() as folder:
        for rows in (300_000, 3_000_000):
            log, truth = Path(folder, f"{rows}.csv"), rng.integers(2, size=rows)
            pd.DataFrame({"y": truth, "p": truth ^ (rng.random(rows) < 0.05)}).to_csv(log)
            report(
                "CSV file with `--state`",
                rows,
                lambda log: monitor_table(log, request, state=log.with_suffix(".json")),
                log,
            )
        rates = replace(request, positive="1", limits=dict.fromkeys(list(limits)[1:], (0.9, None)))
        report(
            "CSV file with `--state` and four rates",
            rows,
            lambda: monitor_table(log, rates, state=Path(folder, "rates.json")),
        )


if __name__ == "__main__":
    for table in (alarm_delays, rate_delays, false_alarms, speed):
        table(np.random.default_rng(0))
