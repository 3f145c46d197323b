"""The shuffled sample, and how much of it to train on."""
