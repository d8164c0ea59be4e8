"""A web page that shows what the rules make of a page. Only `dev` and `demo` serve it."""
