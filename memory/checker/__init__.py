"""Check what a language model wrote against the sources that it cites."""
