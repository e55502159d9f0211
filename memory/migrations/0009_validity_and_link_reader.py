from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0008_traces_and_outages"),
    ]

    operations = [
        migrations.AddField(
            model_name="fact",
            name="holds_from",
            field=models.DateField(help_text="The first day on which it holds, where it states one.", null=True),
        ),
        migrations.AddField(
            model_name="fact",
            name="holds_until",
            field=models.DateField(help_text="The last day on which it holds, where it states one.", null=True),
        ),
        migrations.AddField(
            model_name="link",
            name="reader",
            field=models.TextField(
                choices=[("local", "Local"), ("model", "Model")], db_default="local", default="local"
            ),
        ),
        migrations.AlterField(
            model_name="fact",
            name="state",
            field=models.TextField(
                choices=[
                    ("active", "Active"),
                    ("forgotten", "Forgotten"),
                    ("dismissed", "Dismissed"),
                    ("erased", "Erased"),
                    ("pending_review", "Pending Review"),
                    ("rejected", "Rejected"),
                    ("superseded", "Superseded"),
                ],
                default="active",
            ),
        ),
    ]
