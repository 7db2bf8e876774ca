"""Errors that a user can mend. Each message is one line that names the input and the cause."""


class AsrhmmError(Exception):
    """Base of every error that the command line shows without a traceback."""


class InputError(AsrhmmError, ValueError):
    """Audio, text, a word list, a grammar or a corpus that cannot be used."""


class ModelError(AsrhmmError):
    """A stored model that is missing, damaged or of a newer format."""


class SetupError(AsrhmmError):
    """A library or device that this machine lacks. The message gives the remedy."""


def missing_extra(name: str, purpose: str) -> SetupError:
    """The error for a `purpose`, such as "the server", whose extra is not installed."""
    return SetupError(
        f"{purpose} needs the {name} extra: run pip install '.[{name}]' in your clone of asrhmm,"
        f" or pip install 'asrhmm[{name}] @ git+URL' with the repository's URL"
    )
