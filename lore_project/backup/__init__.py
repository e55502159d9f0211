"""Save the database to one file, and restore it."""
