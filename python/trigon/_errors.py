"""The exceptions. After any of them, the program and the process stay usable."""


class Error(ValueError):
    """A wrong argument, or a check in the program that failed."""

    __module__ = "trigon"


class CompileError(Error):
    """The program is wrong, or cannot be compiled for this target."""

    __module__ = "trigon"


class VariantError(Error):
    """A forced variant is unknown, or no site can take it."""

    __module__ = "trigon"


class ArgumentsError(Error, TypeError):
    """Arguments are missing or left over, which Python calls a TypeError."""


class OutOfMemoryError(Error, MemoryError):
    """The call needed more memory than there is."""
