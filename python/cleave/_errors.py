"""Exceptions, and where the native half sends its notes and warnings."""

import logging
import os
import warnings


class Error(Exception):
    """A call failed, and left no new file and no new frame."""


class UsageError(Error, ValueError):
    """The arguments are wrong, whatever the data holds."""


class SplitWarning(UserWarning):
    """The call did what was asked, but that may not be what was meant."""


# Tracebacks and pickles should not name a private module.
Error.__module__ = UsageError.__module__ = SplitWarning.__module__ = "cleave"


def note(text: str) -> None:
    logging.getLogger("cleave").warning(text)


def warn(text: str) -> None:
    warnings.warn(text, SplitWarning, stacklevel=2, skip_file_prefixes=(os.path.dirname(__file__),))
