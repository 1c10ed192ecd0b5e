"""The one exception that callers are expected to handle."""


class InputError(ValueError):
    """A refusal. The message says what is wrong with the input and what to do."""
