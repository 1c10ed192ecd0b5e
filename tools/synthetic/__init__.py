"""Synthetic head CT with a known mandible, from experts' contours and one dental label map."""
