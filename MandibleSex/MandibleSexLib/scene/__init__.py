"""Nodes out of the scene, and results into it. Nothing here needs Qt."""
