"""The exceptions and the warning that callers are expected to handle."""


class InputError(ValueError):
    """A refusal. The message says what is wrong with the input and what to do."""


class DamagedFileError(InputError):
    """Its message names a file, and file names often hold the patient's: keep it out of results."""


class CheckWarning(UserWarning):
    """Something about a segmentation that its user should check."""
