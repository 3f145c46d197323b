"""What a certificate says of the text that its model reads."""

from riskcert.certificate.assumptions import unseen_by_encoder
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import listing
from riskcert.training.encoder.frozen import Encoder

SUGGESTED = "sentence-transformers/all-MiniLM-L6-v2"
SUGGESTED_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def text_notes(columns: ColumnTypes, encoder: Encoder | None) -> list[str]:
    if not (columns.blocks and columns.blocks.texts):
        return []
    read = (
        f"Read as free text: {listing(columns.blocks.texts)}. The model holds words from the "
        "table, so keep its file as private as the table."
    )
    if encoder:
        return [read, f"The bound assumes this: {unseen_by_encoder(encoder.name)}"]
    suggestion = (
        "A sentence encoder usually lowers the bound on text. With the extra riskcert[onnx], pass "
        f"--encoder {SUGGESTED} (encoder= in Python), or for other languages than English "
        f"{SUGGESTED_MULTILINGUAL}."
    )
    return [read, suggestion]
