"""The point-cloud method: an encoder, then logistic regression."""
