"""The tree that a browser would build, and the offset of each tag in the page's bytes."""
