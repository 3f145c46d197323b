"""A decision's certificate in plain sentences."""

from riskcert.certificate import Certificate
from riskcert.certificate.records import DecisionRecord
from riskcert.report.text.numbers import counted
from riskcert.report.text.phrases import Words, guarantee, opening


def decision_sentence(certificate: Certificate) -> list[Words]:
    lead = f"{opening(certificate)}, the chance that this decision breaks a new scenario is "
    return [Words(lead), Words(guarantee(certificate.claim()), is_bound=True), Words(".")]


def decision_remarks(certificate: Certificate) -> list[str]:
    record, evidence = certificate.record_as(DecisionRecord), certificate.claim().evidence
    request, pilot = record.request, len(record.rows.training or ())
    among = f"{evidence['kept']:,} of {counted(evidence['n'], 'other' if pilot else 'scenario')}"
    remarks = [f"A scenario is broken if its violation is above {request.tolerance:.12g}."]
    if request.bound == "exact":
        return [*remarks, f"Solving on just {among} gives the same decision."]
    beside = f"{counted(pilot, 'pilot scenario')}, and on " if pilot else ""
    rest = "none of the rest"
    if evidence["errors"]:
        cap = counted(request.rounds, "round")
        rest = f"{evidence['errors']:,} of the rest at the cap of {cap}, and the bound counts them"
    remarks.append(f"The decision was solved on {beside}{among}. It breaks {rest}.")
    return [*remarks, "The bound holds for any deterministic solver, and says nothing of the cost."]
