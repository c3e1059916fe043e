"""Errors that a user can mend. Each message names the cause and the fix."""


class AnswerpickError(Exception):
    """The base of every expected error. The command line prints it and exits with 2."""


class InputError(AnswerpickError, ValueError):
    """A file, entry, question or option cannot be used as given."""


class StoreError(AnswerpickError):
    """A knowledge base cannot be opened, read or written."""


class ModelError(AnswerpickError):
    """A model cannot be found, fetched or run."""
