import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("slackbot", "0004_missing_messages"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="thread",
            name="reached",
        ),
        migrations.AddField(
            model_name="presence",
            name="read_whole_at",
            field=models.DateTimeField(help_text="The same, of the last that left nothing out.", null=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="seen",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(), default=list, help_text="The replies on the pages before the cursor."
            ),
        ),
        # A reading that is under way starts again, so that the first one after this leaves nothing out.
        migrations.RunSQL("UPDATE slackbot_presence SET reading_since = NULL", migrations.RunSQL.noop),
    ]
