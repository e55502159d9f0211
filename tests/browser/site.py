"""A Lore that `runlore` serves from an empty home. Slack and the model providers are fakes on loopback."""

import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from tests.helpers import lore
from tests.lore_project.processes import free_port, started
from tests.slackbot.fake.server import FakeSlack


class Site:
    def __init__(self, slack):
        self.slack, self.links, self.cookies = slack, {}, {}
        self.home, self.port = Path(tempfile.mkdtemp(prefix="lore-browser-")), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"LORE_PUBLIC_URL": self.url, "LORE_SLACK_API_URL": slack.api_url}
        self.settings |= dict.fromkeys(("LORE_OPENAI_BASE_URL", "LORE_ANTHROPIC_BASE_URL"), f"http://{slack.host}/none")

    def shell(self, code):
        return lore(self.home, "shell", "--no-imports", "-c", code, **self.settings).stdout


@contextmanager
def serving():
    with closing(FakeSlack()) as slack:
        site = Site(slack)
        with started(site.home, "runlore", "--port", site.port, until="/setup/link/", **site.settings) as process:
            site.setup_link = process.said.split()[-1]
            yield site
    shutil.rmtree(site.home)
