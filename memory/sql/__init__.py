"""The quick way to Postgres, for the statements that every search and question runs.

For these small reads, building a queryset, compiling it and planning it take several times as long as running it.
"""
