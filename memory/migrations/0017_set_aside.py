import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0016_model_readings")]

    operations = [
        migrations.AlterField(
            model_name="fact",
            name="quote",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="The words that a model's sentence rests on."
            ),
        ),
        migrations.AddField(
            model_name="fact",
            name="set_aside_at",
            field=models.DateTimeField(
                help_text="When it was forgotten, dismissed or retired. What one action took shares this moment.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="fact",
            name="set_aside_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.person",
            ),
        ),
    ]
