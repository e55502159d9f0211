import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0013_screen_stored_text")]

    operations = [
        migrations.AlterField(
            model_name="signinlink",
            name="person",
            field=models.ForeignKey(
                help_text="None for a set-up link.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.person",
            ),
        ),
    ]
