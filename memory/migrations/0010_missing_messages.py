from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0009_validity_and_link_reader"),
    ]

    operations = [
        migrations.AlterField(
            model_name="fact",
            name="state",
            field=models.TextField(
                choices=[
                    ("active", "Active"),
                    ("forgotten", "Forgotten"),
                    ("missing", "Missing"),
                    ("dismissed", "Dismissed"),
                    ("erased", "Erased"),
                    ("pending_review", "Pending Review"),
                    ("rejected", "Rejected"),
                    ("superseded", "Superseded"),
                ],
                default="active",
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="state",
            field=models.TextField(
                choices=[("live", "Live"), ("forgotten", "Forgotten"), ("missing", "Missing"), ("erased", "Erased")],
                default="live",
            ),
        ),
    ]
