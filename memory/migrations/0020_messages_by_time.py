from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0019_short_pending_lists")]
    operations = [migrations.AddIndex("message", models.Index(fields=["at"], name="message_by_time"))]
