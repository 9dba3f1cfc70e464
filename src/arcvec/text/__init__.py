"""Documents, strings and the rules that split text."""
