"""Which file an audit is about, and whether riskcert ran it."""

from riskcert.certificate import Certificate
from riskcert.report.text.phrases import first_few


def model_file_sentences(certificate: Certificate) -> list[str]:
    if (file := certificate.record.model_file) is None:
        return []
    named = f"the file {file.name} (SHA-256 {file.sha256})"
    if file.run_as is None:
        return [
            f"The answers of {file.model!r} come from {named}, on the user's word: riskcert did "
            "not run it."
        ]
    sentences = [f"riskcert ran {named} itself, with {file.runtime}."]
    if file.weights:
        sentences.append(f"Its weights in {first_few(list(file.weights))} are hashed too.")
    if file.by_position:
        columns = first_few(list(map(repr, file.features)))
        sentences.append(f"It was given these columns, in this order and not by name: {columns}.")
    if file.labels:
        sentences.append(f"Its classes were taken for {first_few(list(map(repr, file.labels)))}.")
    return sentences


def model_file_facts(certificate: Certificate) -> list[tuple[str, str]]:
    if (file := certificate.record.model_file) is None:
        return []
    how = f"run by riskcert with {file.runtime}" if file.run_as else "on the user's word, not run"
    hashes = {file.name: file.sha256, **file.weights}
    return [
        ("Model file", f"{file.name}, {how}"),
        *((f"SHA-256 of {name}", sha) for name, sha in hashes.items()),
        ("Its inputs, in order", ", ".join(file.features)),
        ("Its classes, in order", ", ".join(file.labels)),
    ]
