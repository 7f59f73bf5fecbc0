"""Exceptions, and where the native half sends its notes and warnings."""

import logging
import os
import warnings


class Error(Exception):
    """A call failed, and left no new file and no new frame."""


class UsageError(Error, ValueError):
    """The arguments are wrong, whatever the data holds."""


class NodeLostError(Error):
    """A node of the cluster stopped answering."""


class SplitWarning(UserWarning):
    """The call did what was asked, but that may not be what was meant."""


def note(text: str) -> None:
    logging.getLogger("cleave").warning(text)


def warn(text: str) -> None:
    warnings.warn(text, SplitWarning, stacklevel=2, skip_file_prefixes=(os.path.dirname(__file__),))
