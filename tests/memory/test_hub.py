import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants
from safetensors import safe_open

from memory.neural.encoders import ADAPTERS
from memory.neural.hub import model_folder
from memory.neural.revisions import REVISIONS


class Hub(BaseHTTPRequestHandler):
    """Each file holds the path that it was asked for by."""

    def do_HEAD(self):
        self.send_response(200)
        for name, value in {"ETag": '"1"', "X-Repo-Commit": "0" * 40, "Content-Length": len(self.path)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.path.encode())


@pytest.fixture
def hub(monkeypatch, settings, tmp_path):
    settings.LORE_CACHE, settings.LORE_MODELS_DIR = tmp_path, None
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield
        server.shutdown()


def test_the_default_embedder_is_fetched_at_its_commit(hub, settings):
    folder = model_folder(settings.LORE_EMBEDDING_MODEL, ["config.json"])
    assert re.search(r"/resolve/[0-9a-f]{40}/config.json$", (folder / "config.json").read_text())


def test_the_base_of_every_adapter_is_pinned():
    bases = set()
    for adapter in ADAPTERS.glob("*.safetensors"):
        with safe_open(adapter, "np") as file:
            bases.add(file.metadata()["base"])
    assert bases
    assert bases <= REVISIONS.keys()
