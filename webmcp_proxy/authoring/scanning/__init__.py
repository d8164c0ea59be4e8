"""From a site's pages to rules for its forms."""
