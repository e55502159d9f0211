"""What people do with facts: list, remember, correct, dispute, confirm, forget and erase."""
