"""Lore and Acme's Slack just after their first sync. Copying that for each test takes far less time than syncing."""

from copy import deepcopy
from datetime import datetime
from itertools import count

from django.apps import apps
from django.db import transaction
from django.utils import timezone

from integrations.secrets import encrypt
from slackbot.models import Installation
from tests.helpers import KEPT_TABLES

# What ties a team to the fake server and to one test. The rest is its people, its channels and what was said.
OWN_TO_A_TEAM = {"server", "key", "app_id", "bot_token", "app_token", "lock", "sockets", "connections", "deliveries"}


class Snapshot:
    def __init__(self, team):
        models = [each for each in apps.get_models(include_auto_created=True) if each._meta.db_table not in KEPT_TABLES]
        self.rows = {each: list(each._base_manager.values()) for each in models if not each._meta.proxy}
        self.slack = {name: value for name, value in vars(team).items() if name not in OWN_TO_A_TEAM}
        self.serial, self.taken_at = next(self.slack.pop("serial")), timezone.now()

    @transaction.atomic
    def restore(self, team):
        """Every time moves forward, as though the sync had just ended."""
        age = timezone.now() - self.taken_at

        def shifted(row):
            return {name: value + age if isinstance(value, datetime) else value for name, value in row.items()}

        for model, rows in self.rows.items():
            model._base_manager.bulk_create(model(**shifted(row)) for row in rows)
        Installation.objects.update(bot_token=encrypt(team.bot_token), app_token=encrypt(team.app_token))
        vars(team).update(deepcopy(self.slack), serial=count(self.serial))
        return Installation.objects.select_related("workspace").get()
