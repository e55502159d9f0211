"""Parsers for what people write: dates, times, numbers, amounts, links and search terms. They need no database."""
