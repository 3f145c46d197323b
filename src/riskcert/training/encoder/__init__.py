"""A frozen sentence encoder in ONNX form, known by the hashes of its files."""
