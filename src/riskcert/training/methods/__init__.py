"""The ways to train and certify, one module each, and the predictors that they make."""
