"""Find credentials in a text and redact them. `redact` is the way in, and each other module finds one sort."""

Span = tuple[int, int]
