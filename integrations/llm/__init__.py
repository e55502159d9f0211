"""Call language models. `session.session_for` is the way in."""
