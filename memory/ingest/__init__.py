"""Store messages, people and channels from Slack or from an export, and erase them."""
