"""The two ways in which a command fails. `main` turns each into one line and an exit status."""


class InputError(ValueError):
    """A flag, file or argument is wrong, and the user can mend it. Exit status 2."""


class RunError(RuntimeError):
    """The input was good, but the run failed: a NaN loss, a lost worker. Exit status 1."""
