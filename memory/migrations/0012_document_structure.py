import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

DATINGS = [
    ("given", "given when it was added"),
    ("own", "the document's own"),
    ("shared", "when it was shared in Slack"),
    ("none", "none"),
]
# An imported file was dated by its time on disk, which says nothing.
DATE_STORED_FILES = """
    UPDATE memory_document d SET added_at = at, dating = CASE WHEN EXISTS (
        SELECT FROM memory_share s JOIN memory_message m ON m.id = s.message_id WHERE s.document_id = d.id AND m.at = d.at
    ) THEN 'shared' ELSE 'none' END;
    SET CONSTRAINTS ALL IMMEDIATE"""
ADDED = "When it was shared or imported. Retention counts from here."


class Migration(migrations.Migration):
    dependencies = [("memory", "0011_whole_values")]

    operations = [
        migrations.AddField("document", "added_at", models.DateTimeField(null=True)),
        migrations.AddField(
            "document",
            "dating",
            models.TextField(choices=DATINGS, default="none", help_text="Where its date comes from."),
        ),
        migrations.RunSQL(DATE_STORED_FILES, migrations.RunSQL.noop),
        migrations.AlterField("document", "added_at", models.DateTimeField(help_text=ADDED)),
        migrations.AlterField(
            "document",
            "at",
            models.DateTimeField(
                help_text="When what it says was said. With no date, when it was added.", verbose_name="date"
            ),
        ),
        migrations.AddField(
            "document",
            "notices",
            django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(), default=list, help_text="What was left out of it."
            ),
        ),
        migrations.AddField(
            "document",
            "replaced_by",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="earlier_versions",
                to="memory.document",
            ),
        ),
        migrations.AddField(
            "message",
            "section",
            models.TextField(blank=True, default="", help_text="A passage's headings, which start its text too."),
        ),
        migrations.AddField(
            "document",
            "slot",
            models.TextField(blank=True, default="", help_text="`topic`, `purpose`, or the id of a canvas."),
        ),
        # Stored messages are marked, so that the next import or sync fills in what was dropped from them.
        migrations.AddField("message", "subtype", models.TextField(default="unknown")),
        migrations.AlterField(
            "message", "subtype", models.TextField(blank=True, default="", help_text="Slack's, or one of `Kind`.")
        ),
    ]
