from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0017_set_aside"),
    ]

    operations = [
        migrations.AlterField(
            model_name="link",
            name="reader",
            field=models.TextField(
                choices=[("local", "Local"), ("model", "Model"), ("fallback", "Fallback")],
                db_default="local",
                default="local",
            ),
        ),
    ]
