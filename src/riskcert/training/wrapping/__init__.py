"""A user's estimator, made to take any table."""
