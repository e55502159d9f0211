"""How a message or a fact is named and cited."""
