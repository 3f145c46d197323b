"""The charts and templates of the page and the notebook view."""
