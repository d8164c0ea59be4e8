"""Pages as Chromium has them, behind a proxy of our own that lives as long as the command."""


class NoBrowser(Exception):
    """There is no Chromium to use. The message says what to install."""
