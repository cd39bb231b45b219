"""What stockboost tells its users: errors that name the fix, and notices that stop nothing."""

import logging

#: Things a user should know, such as rows that were left out. The CLI prints them on standard error.
notices = logging.getLogger("stockboost")


class StockboostError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the fix."""


class NoTableError(StockboostError):
    """The file is something else altogether, which in a folder is no reason to stop."""
