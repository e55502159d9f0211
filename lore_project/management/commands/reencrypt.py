from typing import Any

from integrations.key_rotation import describe_unreadable, secrets_reencrypt, unreadable_secrets
from memory.cli.base import LoreCommand
from memory.errors import LoreError


class Command(LoreCommand):
    help = "Move stored secrets from LORE_OLD_SECRET_KEY to the current key."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Secrets now under the current key: {secrets_reencrypt():,}.")
        if unreadable := unreadable_secrets():
            raise LoreError(f"{describe_unreadable(unreadable)} Set LORE_OLD_SECRET_KEY to it, or enter them again.")
