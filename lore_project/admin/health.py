from typing import Any

from lore_project.monitoring.doctor import findings
from lore_project.serving.presence import PARTS, needed_parts, running_parts
from lore_project.serving.schedules import keeper_role
from memory.access import Actor
from memory.console.entries import Entry, Section, Vital
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Role

LEVELS = ["error", "warning", "ok"]


def processes(actor: Actor) -> Vital:
    running = running_parts()
    stopped = [PARTS[part] for part in needed_parts(slack=actor.workspace.is_connected) if part not in running]
    return Vital("bad", f"Stopped: {', '.join(stopped)}") if stopped else Vital("good", "Workers running")


@console.page
class HealthPage(Page):
    route = "health/"
    name = "health"
    template_name = "console/health.html"
    entry = Entry("Health", "monitor_heart", Section.WORKSPACE, Role.OPERATOR, order=90, health=processes)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        found = findings() if self.actor.has_role(keeper_role()) else []
        return super().get_context_data(findings=sorted(found, key=lambda finding: LEVELS.index(finding.level)))
