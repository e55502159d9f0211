"""The base that every app builds its REST routes on."""
