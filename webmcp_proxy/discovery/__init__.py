"""The documents that tell agents about the site's tools."""
