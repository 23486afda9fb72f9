"""The one error and the one warning by which covey addresses its user."""


class CoveyError(ValueError):
    """The input is at fault. The message names the cause and the fix."""


class CoveyWarning(UserWarning):
    """The work went on, but the user should know how."""
