from typing import Self

from django.core.exceptions import ValidationError


class LoreError(Exception):
    """A failure whose message is one line that a person can act on. It is shown to them as it is."""


class InvalidInput(LoreError):
    @classmethod
    def of_fields(cls, error: ValidationError) -> Self:
        """The first fault that a row's own checks found, with the field that has it."""
        field, messages = next(iter(error.message_dict.items()))
        return cls(f"{field.replace('_', ' ').capitalize()}: {messages[0]}")


class NotFound(LoreError):
    """Absent or hidden: the two must look the same."""


class NotAllowed(LoreError):
    pass


class OverLimit(LoreError):
    """The workspace has used up something that its plan limits."""


class Busy(LoreError):
    """This process has all the work that it can take."""

    seconds = 5

    def __init__(self) -> None:
        super().__init__(f"Lore is busy. Try again in {self.seconds} seconds.")


class ModelUnavailable(LoreError):
    """A local model is not in the cache and cannot be fetched now."""
