"""Why a file's metadata cannot be read or edited. The text is the cause, for the user."""

CUT_SHORT = "the file is cut short"


class Refusal(Exception):
    """This file cannot be edited safely."""


class Unreadable(Refusal):
    """It cannot even be read."""
