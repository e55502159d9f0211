from typing import Any

import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models


def drop_second_opinions(apps: Any, schema_editor: Any) -> None:
    """A model now reads whole conversations, and nothing runs these jobs."""
    apps.get_model("memory", "Job").objects.filter(kind__startswith="research.review_").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0015_authority"),
    ]

    operations = [
        migrations.AddField(
            model_name="channel",
            name="recaptured_at",
            field=models.DateTimeField(editable=False, help_text="What was said before is no news.", null=True),
        ),
        migrations.AddField(
            model_name="fact",
            name="quote",
            field=models.TextField(blank=True, db_default="", help_text="The words that a model's sentence rests on."),
        ),
        migrations.AddField(
            model_name="message",
            name="awaits_model",
            field=models.BooleanField(db_default=False, default=False, help_text="A language model is to read it."),
        ),
        migrations.AlterField(
            model_name="fact",
            name="reason",
            field=models.TextField(blank=True, help_text="Why it was decided, or why a person corrected or disputed."),
        ),
        migrations.AlterField(
            model_name="fact",
            name="state",
            field=models.TextField(
                choices=[
                    ("active", "Active"),
                    ("forgotten", "Forgotten"),
                    ("missing", "Missing"),
                    ("dismissed", "Dismissed"),
                    ("retired", "Retired"),
                    ("erased", "Erased"),
                    ("pending_review", "Pending Review"),
                    ("rejected", "Rejected"),
                    ("superseded", "Superseded"),
                ],
                default="active",
            ),
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.TextField()),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.channel"
                    ),
                ),
                (
                    "shown",
                    models.ManyToManyField(
                        help_text="What it wrote depends on all these.", related_name="shown_in", to="memory.message"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="fact",
            name="reading",
            field=models.ForeignKey(
                help_text="That wrote it.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="facts",
                to="memory.reading",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="reading",
            field=models.ForeignKey(
                db_index=False,
                help_text="Empty if no model read it.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="messages",
                to="memory.reading",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(condition=models.Q(("awaits_model", True)), fields=["at"], name="message_awaits_model"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("reading__isnull", False)), fields=["reading"], name="message_reading"
            ),
        ),
        migrations.RunPython(drop_second_opinions, migrations.RunPython.noop),
    ]
