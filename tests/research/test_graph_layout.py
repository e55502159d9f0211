from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from research.admin.graph_layout import COLUMNS, HEIGHT, MAX_VALUES, WIDTH, drawing_of


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*COLUMNS]), max_size=60), st.data())
def test_no_two_boxes_overlap_and_nothing_is_lost(kinds, data):
    entities = [{"id": str(n), "kind": kind, "label": kind} for n, kind in enumerate(["value", *kinds])]
    ids = st.sampled_from([each["id"] for each in entities])
    edges = [{"source": a, "kind": "has", "target": b} for a, b in data.draw(st.lists(st.tuples(ids, ids)))]
    drawing = drawing_of({"entities": entities, "edges": edges})
    assert all(abs(a.x - b.x) >= WIDTH or abs(a.y - b.y) >= HEIGHT for a, b in combinations(drawing.nodes, 2))
    assert all(each.x + WIDTH <= drawing.width and each.y + HEIGHT <= drawing.height for each in drawing.nodes)
    assert (len(drawing.sentences), drawing.left_out) == (len(edges), max(0, kinds.count("value") + 1 - MAX_VALUES))
