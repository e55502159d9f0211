from datetime import UTC, datetime
from typing import Any

import django.contrib.postgres.fields
import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def note_earlier_imports(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """What they covered is unknown, so no older export may overrule them anywhere."""
    workspaces: Any = apps.get_model("memory", "Workspace").objects
    for workspace in workspaces.exclude(directory_as_of=None):
        apps.get_model("slackbot", "Export").objects.create(
            workspace=workspace,
            as_of=workspace.directory_as_of,
            begins=datetime.fromtimestamp(0, UTC),
            ends=workspace.directory_as_of,
            listed=list(workspace.channels.values_list("slack_id", flat=True)),
        )
    schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # the new table's indexes are made after this


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0010_missing_messages"),
        ("slackbot", "0003_stopped_questions"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="installation",
            name="enterprise_id",
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fingerprint", models.TextField(help_text="Tells the same export when it is imported again.")),
                ("as_of", models.DateTimeField(help_text="Its latest message.")),
                ("begins", models.DateTimeField(help_text="From here to `ends` it holds every message.", null=True)),
                ("ends", models.DateTimeField(null=True)),
                (
                    "listed",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, help_text="Its channels."
                    ),
                ),
                (
                    "lists_all",
                    models.BooleanField(default=False, help_text="A channel that it does not list is not public."),
                ),
                (
                    "whole",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        default=list,
                        help_text="The channels that were read with no damage.",
                    ),
                ),
                ("closed", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list)),
                ("deactivated", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list)),
                ("lacks", models.ManyToManyField(related_name="+", to="memory.message")),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.workspace",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "fingerprint"), name="one_row_per_export")
                ],
            },
        ),
        migrations.RunPython(note_earlier_imports, migrations.RunPython.noop),
    ]
