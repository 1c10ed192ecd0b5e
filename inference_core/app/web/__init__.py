"""The web page of `mandiblesex serve`."""
