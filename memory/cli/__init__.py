"""The base that every app builds its commands on."""
