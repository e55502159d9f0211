from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("harness", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="finding",
            name="cause",
            field=models.TextField(
                choices=[("drop", "Scores dropped"), ("rival", "Another set-up does better"), ("request", "Asked for")]
            ),
        ),
        migrations.AlterField(
            model_name="evaluation",
            name="purpose",
            field=models.TextField(
                choices=[
                    ("history", "Lore as it was set up"),
                    ("trial", "Another set-up"),
                    ("search", "Part of a search for a proposal"),
                ]
            ),
        ),
    ]
