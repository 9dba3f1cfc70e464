"""The steps of `build`, their cache and their time budget."""
