"""Seeded recipes that rebuild the files in `inference_core/pretrained`."""
