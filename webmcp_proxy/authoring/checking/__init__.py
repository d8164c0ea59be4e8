"""Which tools a page will have, and what is wrong with them."""
