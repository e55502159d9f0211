"""Notice what is down. Each supervisor runs one. It sends its own posts, so it needs none of the other parts."""

import logging
import time
from contextlib import suppress

from django.db import connection

from integrations.llm.endpoints import default_endpoint
from integrations.llm.limits import latest_calls
from integrations.llm.models import Call
from integrations.llm.probe import ping
from integrations.llm.wire import ModelFailed
from lore_project.serving.presence import broker_answers, running_parts
from memory.models import Outage, Workspace
from memory.work.jobs import describe_failure, run_due_jobs
from memory.work.locks import database_lock
from slackbot.lanes import POSTS
from slackbot.models import Installation
from slackbot.outreach.alerts import tell_of_outages

logger = logging.getLogger(__name__)
ROUND_SECONDS = 30
Part = Outage.Part


def watch_for_outages() -> None:
    while True:
        time.sleep(ROUND_SECONDS)
        try:
            check_for_outages()
        except Exception as error:
            logger.warning("Could not check what is down: %s", describe_failure(error))
        finally:
            connection.close()


def check_for_outages() -> None:
    with database_lock("watchdog", wait=False) as is_our_turn:
        if not is_our_turn:
            return
        shared = shared_parts_down()
        installations = {each.workspace_id: each for each in Installation.objects.active()}
        for workspace in Workspace.objects.all():
            installation = installations.get(workspace.pk)
            own = {
                Part.SOCKET: bool(installation and not installation.is_listening),
                Part.LANGUAGE_MODEL: is_model_down(workspace),
            }
            for part, is_down in (shared | own).items():
                Outage.objects.note(workspace, part, is_down=is_down)
            tell_of_outages(workspace)
        if Outage.objects.filter(is_told=True).exists():
            run_due_jobs(POSTS)


def shared_parts_down() -> dict[Part, bool]:
    if not broker_answers():  # and so nothing is known of the others
        return {Part.BROKER: True}
    running = running_parts()
    return {Part.BROKER: False, Part.WORKER: not running["worker"], Part.BEAT: not running["beat"]}


def is_model_down(workspace: Workspace) -> bool:
    """Only an endpoint whose last call failed is tried, so a sound one costs nothing."""
    if (endpoint := default_endpoint(workspace)) is None:
        return False
    if (last := latest_calls(endpoint).first()) is None or last.outcome not in Call.FAILURES:
        return False
    with suppress(ModelFailed):
        ping(endpoint)
    return (last := latest_calls(endpoint).first()) is not None and last.outcome in Call.FAILURES
