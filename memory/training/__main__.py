"""Train the adapters in `memory/neural/adapters`: `python -m memory.training ARCHIVES [PART ...]`.

`make models` runs this, after it has written the folder of archives.
"""

import json
import sys
from pathlib import Path

from memory.training import answers, corpus, links, reader, subjects
from memory.training.material import Material

ADAPTERS = Path(__file__).parent.parent / "neural" / "adapters"
RECIPES = {"reader": reader.train, "subjects": subjects.train, "links": links.train, "answers": answers.train}

folder = Path(sys.argv[1])
shortlists = [json.loads(line) for line in (folder / "shortlists.jsonl").read_text().splitlines()]
material = Material(corpus.stories(), corpus.archives(folder), shortlists)
for name in sys.argv[2:] or RECIPES:
    print(f"Training {name}", flush=True)
    RECIPES[name](material).save(ADAPTERS / f"{name}.safetensors")
