"""From a CT to a mandible mask."""
