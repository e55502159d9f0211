"""Where the credentials in a text are. Each module finds one sort, and gives their spans."""

Span = tuple[int, int]
