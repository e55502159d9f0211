"""Look up and administer a workspace: its people, groups, channels and settings."""
