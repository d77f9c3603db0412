"""The errors that users see. Their text names the file and the cause."""


class GeofillError(Exception):
    """The job failed. The command line prints the message and exits with 1."""


class InputError(GeofillError):
    """The input or an option is wrong. The command line prints the message and exits with 2."""
