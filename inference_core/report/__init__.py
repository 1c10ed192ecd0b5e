"""Results as words, pictures and files."""
