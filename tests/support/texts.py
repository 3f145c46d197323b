"""Generated messages, and a tiny sentence encoder in ONNX form."""

import json

import numpy as np
import pandas as pd

GOOD = ["great", "lovely", "superb", "charming", "fine", "splendid"]
BAD = ["awful", "dreary", "boring", "poor", "broken", "dismal"]
FILLERS = [first + second for first in "bdfgklmnprst" for second in ("an", "il", "ot", "um", "ey")]
WORDS = ["[PAD]", "[UNK]", *GOOD, *BAD, *FILLERS]


def messages(rows, seed=0, noise=0.0):
    """One word in each message gives its label, which is flipped with the chance ``noise``."""
    generator = np.random.default_rng(seed)
    is_good = generator.random(rows) < 0.5
    texts = [
        " ".join(generator.permutation([*generator.choice(FILLERS, 5), generator.choice(words)]))
        for words in (GOOD if good else BAD for good in is_good)
    ]
    labels = np.where(is_good != (generator.random(rows) < noise), "good", "bad")
    return pd.DataFrame({"text": texts, "label": labels})


def token_vectors(seed=0):
    """A vector for each word, whose first entry knows good from bad. Padding would swamp it."""
    table = np.random.default_rng(seed).normal(0, 0.1, (len(WORDS), 8)).astype(np.float32)
    table[:, 0] += [3 * ((word in GOOD) - (word in BAD)) for word in WORDS]
    table[0] = 50
    return table


def write_encoder(folder, seed=0, settings=None, length="tokens", **saving):
    """Write an encoder that looks each token up. ``settings`` maps a file's name to its JSON."""
    from onnx import TensorProto, helper, numpy_helper, save

    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", length])
        for name in ("input_ids", "attention_mask")
    ]
    output = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["texts", length, 8])
    node = helper.make_node("Gather", ["table", "input_ids"], ["tokens"])
    table = numpy_helper.from_array(token_vectors(seed), "table")
    graph = helper.make_graph([node], "encoder", inputs, [output], [table])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    padding = {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]", "direction": "Right"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "padding": padding | {"strategy": {"Fixed": 32}},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    for name, content in ({"tokenizer.json": tokenizer} | (settings or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    save(model, folder / "model.onnx", **saving)
    return folder
