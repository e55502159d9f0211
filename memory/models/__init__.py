from memory.models.directory import Channel, Group, Person, Role, Workspace
from memory.models.documents import Document, Share
from memory.models.facts import Confirmation, Fact, Link, Relation, Ruling
from memory.models.jobs import Job
from memory.models.messages import Embedding, Message, TermCount
from memory.models.outages import Outage
from memory.models.readings import Reading
from memory.models.receipts import Receipt
from memory.models.signin import SignInLink

__all__ = [
    "Channel",
    "Confirmation",
    "Document",
    "Embedding",
    "Fact",
    "Group",
    "Job",
    "Link",
    "Message",
    "Outage",
    "Person",
    "Reading",
    "Receipt",
    "Relation",
    "Role",
    "Ruling",
    "Share",
    "SignInLink",
    "TermCount",
    "Workspace",
]
