"""What a reader needs beside claims on labels: the classes, the costs, and the mix."""

from collections.abc import Iterator

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import ERROR, METRICS
from riskcert.certificate.records import Mix
from riskcert.report.text.numbers import as_given, counted, percent
from riskcert.report.text.phrases import capital, first_few, joined
from riskcert.report.units import Units


def label_sentences(certificate: Certificate, with_counts: bool) -> list[str]:
    return [
        *_mix(certificate, with_counts),
        *_classes(certificate),
        *_rates_of_groups(certificate),
        *_costs(certificate),
        *_levels(certificate),
    ]


def _mix(certificate: Certificate, with_counts: bool) -> Iterator[str]:
    record = certificate.record
    mix, label = record.mix, record.positive_label
    if mix is None and (scores := record.scores) and scores.positives is not None:
        mix = Mix(str(label), scores.positives, scores.positives + (scores.negatives or 0))
    if mix is None or not mix.of:
        return
    name = mix.label if label is None else label
    seen = f"Of the {counted(mix.of, 'row')} scored, {percent(mix.rows / mix.of)} are {name!r}."
    if sentences := [seen] * with_counts + _bearing_of_mix(certificate):
        yield " ".join(sentences)


def _bearing_of_mix(certificate: Certificate) -> list[str]:
    record, units = certificate.record, Units.of(certificate)
    if (stated := record.terms.prevalence) is not None:
        return [f"The prevalence of {as_given(stated)} is the user's word, and is taken as exact."]
    metrics = dict.fromkeys(METRICS[claim.metric] for claim in certificate.singles)
    mixed = [
        f"the {each.short_title or units.title(each.name)}"
        for each in metrics
        if each.depends_on_mix and each.compared is each and (record.mix or not each.is_error)
    ]
    verb = "depends" if len(mixed) == 1 else "depend"
    change = f"{capital(joined(mixed))} {verb} on the mix of classes, and would change with it."
    return [change] * bool(mixed)


def _classes(certificate: Certificate) -> Iterator[str]:
    means = [c for c in certificate.singles if "labels" in c.evidence and not c.slice]
    if not means:
        return
    titles = list(dict.fromkeys(f"the {Units.of(certificate).title(c.metric)}" for c in means))
    labels, found = means[0].evidence["labels"], means[0].evidence
    rows = found.get("class_rows") or [each["n"] for each in found["class_means"]]
    yield (
        f"In {joined(titles)}, these classes count equally, and no other counts: "
        f"{first_few(list(map(repr, labels)))}."
    )
    if unseen := [repr(label) for label, n in zip(labels, rows, strict=False) if not n]:
        yield (
            f"No row of {first_few(unseen)} was scored. The bound assumes the worst of such a "
            "class, and the observed value leaves it out."
        )


def _rates_of_groups(certificate: Certificate) -> Iterator[str]:
    if any("class_means" in claim.evidence for claim in certificate.singles):
        yield (
            "Where a claim combines the classes' miss rates, each is a mean over the groups that "
            "have a row of that class."
        )


def _costs(certificate: Certificate) -> Iterator[str]:
    if (costs := certificate.record.terms.cost) is not None:
        priced = [
            f"{cost:,.12g} for predicting {answer!r} on a true {true!r}"
            for true, row in costs.items()
            for answer, cost in row.items()
            if cost
        ]
        yield f"The cost is a mean for each row, in the units of the matrix: {first_few(priced)}."


def _levels(certificate: Certificate) -> Iterator[str]:
    """Some claims are made at the levels of single columns only, and not if those are many."""
    slicing = next((family.slicing for family in certificate.families_on(ERROR.name)), None)
    claims = [claim for claim in certificate.singles if METRICS[claim.metric].from_counts]
    if slicing is None or not claims:
        return
    covered = {column for claim in claims for column in claim.slice}
    lacking = [f"the many levels of {name!r}" for name in slicing.columns if name not in covered]
    lacking += ["combinations of columns"] * any(members[1:] for members in slicing.partitions)
    if lacking:
        titles = dict.fromkeys(Units.of(certificate).title(claim.metric) for claim in claims)
        yield f"For {joined(lacking)}, nothing is claimed of the {' or the '.join(titles)}."
