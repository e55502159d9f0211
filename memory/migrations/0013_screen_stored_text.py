from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def ask_for_screening(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The work needs today's code, so it follows the migrations."""
    for workspace in apps.get_model("memory", "Workspace").objects.all():
        apps.get_model("memory", "Job").objects.create(workspace=workspace, kind="memory.screen_stored", key="2")


class Migration(migrations.Migration):
    dependencies = [("memory", "0012_document_structure")]

    operations = [migrations.RunPython(ask_for_screening, migrations.RunPython.noop)]
