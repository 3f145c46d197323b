"""What a certificate says of the text and vectors that its model reads."""

from riskcert.certificate.assumptions import unseen_by_encoder
from riskcert.tabular.columns.blocks import Blocks
from riskcert.tabular.frames import listing
from riskcert.training.encoder.frozen import Encoder

_SUGGESTION = (
    "A sentence encoder usually lowers the bound on text: install riskcert[onnx], and pass "
    "--encoder Xenova/all-MiniLM-L6-v2 (encoder= in Python). The manual's page on "
    "text names one for other languages than English."
)


def block_notes(blocks: Blocks | None, encoder: Encoder | None) -> list[str]:
    notes = []
    if blocks and blocks.vectors:
        notes.append(
            f"Read as vectors: {listing(blocks.vectors)}. The bound assumes that whatever made "
            "them was not trained on these rows."
        )
    if blocks and blocks.texts:
        notes.append(
            f"Read as free text: {listing(blocks.texts)}. The model holds words from the table, "
            "so keep its file as private as the table."
        )
        assumed = encoder and f"The bound assumes that the {unseen_by_encoder(encoder.name)}"
        notes.append(assumed or _SUGGESTION)
    return notes
