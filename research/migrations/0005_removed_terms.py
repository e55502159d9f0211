from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("research", "0004_run_integrations")]

    operations = [
        migrations.AddField(
            model_name="glossaryentry", name="is_removed", field=models.BooleanField(db_default=False, default=False)
        ),
    ]
