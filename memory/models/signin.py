from django.db import models

from memory.models.directory import Person


class SignInLink(models.Model):
    """A one-time way into the console. Only the token's digest is kept, and using it deletes the row."""

    digest = models.TextField(primary_key=True)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+", help_text="None for a set-up link.")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link of person {self.person_id}"
