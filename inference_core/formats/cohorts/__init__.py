"""The list of a collection's specimens, from a table or from the names of its files."""
