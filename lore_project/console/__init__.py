"""What the console needs besides its screens: live updates, and uploads of Slack exports."""
