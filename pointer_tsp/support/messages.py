"""The user's own files and words in a message."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pointer_tsp.support.errors import InputError, RunError


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Begin each error with `subject`, so that a parser need not know what it reads."""
    try:
        yield
    except (InputError, RunError) as error:
        raise type(error)(f"{subject}: {error}") from None
    except OSError as error:
        raise InputError(f"{subject}: {error.strerror or error}") from None


def printable(name: object) -> str:
    """One line, without the control characters that XML forbids."""
    return "".join(c if c.isprintable() else " " for c in str(name))


def plural(noun: str, count: int) -> str:
    """The noun, with an s if there are several."""
    return f"{noun}s" if count > 1 else noun


def quoted(value: object) -> str:
    """A piece of the user's input, short and on one line, for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(values: Sequence[Any], spell: Callable[[Any], str] = quoted, most: int = 8) -> str:
    """The first few values for a message, as in 'a', 'b' and 3 more."""
    words = [spell(value) for value in values[:most]]
    if len(values) > most:
        words.append(f"{len(values) - most:,} more")
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
