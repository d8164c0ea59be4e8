"""A live site, shown at an address of its own on this machine."""
