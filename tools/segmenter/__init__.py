"""Train the built-in segmenter: `python -m tools.segmenter.train`."""
