"""Errors that say what happened and what to do."""


class GroundwireError(Exception):
    """The base of every error that groundwire raises on purpose. `code` is stable; the message is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class InputError(GroundwireError, ValueError):
    """A case, a file or an option is wrong."""


class SetupError(GroundwireError, RuntimeError):
    """A model, a saved checker or an optional package is missing or does not work."""
