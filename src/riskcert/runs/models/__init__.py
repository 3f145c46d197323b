"""What a stored model is, and how it is written and read. Nothing here uses pickle."""
