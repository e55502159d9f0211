"""What happens before a command runs: check the platform, start the servers and migrate the schema."""
