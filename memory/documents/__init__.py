"""Read files into passages, which are stored and searched like messages."""
