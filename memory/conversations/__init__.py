"""Group messages into conversations, and present them to people and to language models."""
