"""Results for people: drawings of trees, plain text, and reports."""
