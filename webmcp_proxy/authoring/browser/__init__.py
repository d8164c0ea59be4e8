"""Pages as Chromium has them, behind a proxy of our own that lives as long as the command."""


class NoBrowser(Exception):
    """The message says what to install."""
