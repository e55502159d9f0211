"""Django signals that tell other apps of changes to the memory.

Each is sent inside the transaction that makes the change, so a receiver with slow work to do adds a job. The comment
above each signal starts with its arguments.
"""

from django.dispatch import Signal

# With `workspace` and `facts`: capture stored these new facts. They are not linked yet.
captured = Signal()

# With `fact_ids`, which a new reading may not find again. A receiver returns those that a person relies on.
retiring = Signal()

# With `workspace` and `fact_ids`: the chains of these facts may have changed, by a link or by a person's action.
changed = Signal()

# With `actor`, `facts` and `amendment`: a person confirmed these statements of one value, or amended them so.
vouched = Signal()

# With `message_ids`: these stored messages now read differently.
reworded = Signal()

# With `message_ids` and `fact_ids`, before their text goes. Remove whatever was derived from them.
# With `is_reworded`, the facts stay and only a model's words go, so what people built on them stays too.
erasing = Signal()

# With `actor` and `message_ids`, once their text has gone. A receiver may erase further messages.
erased = Signal()

# With `workspace`: it is new, or Lore has just started to serve it. Give it whatever it lacks of what each starts with.
workspace_opened = Signal()
