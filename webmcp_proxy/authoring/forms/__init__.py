"""Reading a form: what Chromium makes of it, and what a person would."""
