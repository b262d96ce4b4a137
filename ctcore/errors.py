"""The one error that users are meant to read."""


class InputError(ValueError):
    """A file, option or request cannot be used. The message names the cause and the fix."""
