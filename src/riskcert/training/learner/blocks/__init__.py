"""Linear models for the columns that give many features each: text, vectors and sparse rows."""
