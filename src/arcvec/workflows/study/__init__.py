"""Studies: a grid of experiments from a TOML file, run as cached steps."""
