from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils import timezone

from lore_project.demo.sample import DOMAIN, write_export
from memory.access import Actor, Door
from memory.models import Role, Workspace
from memory.pipeline import catch_up
from memory.work.progress import notice, progress
from memory.workspaces.lookups import person_find, workspace_find
from memory.workspaces.people import person_set_roles
from slackbot.export.importer import Options, export_import


def load_sample() -> Workspace:
    """Import Sprout, and give its founder every role."""
    with TemporaryDirectory() as folder:
        write_export(Path(folder, "Sprout.zip"), timezone.localdate())
        export_import(path=Path(folder, "Sprout.zip"), options=Options("Sprout", DOMAIN), door=Door.CLI)
    workspace = workspace_find("Sprout")
    for text in catch_up(workspace, meter=progress):
        notice(text)
    person_set_roles(
        actor=Actor.system(workspace, Door.CLI), person_id=person_find(workspace, "maya").pk, roles=Role.values
    )
    return workspace
