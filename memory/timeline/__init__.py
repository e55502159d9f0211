"""Work out which value of a subject is current for a reader, and what it replaced."""
