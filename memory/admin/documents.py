"""The documents that a person may read, and the page that a citation of one opens."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.access import Actor
from memory.console.entries import Entry, Section
from memory.console.lists import FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.documents.services import document_delete, may_delete
from memory.documents.uploads import document_upload
from memory.errors import InvalidInput, NotFound
from memory.models import Channel, Document
from memory.models.documents import LIBRARY
from memory.text.dates import parse_day

MAX_FILES = 20


def places_for(actor: Actor) -> QuerySet[Channel]:
    return Channel.objects.visible_to(actor).filter(is_archived=False).exclude(slack_id=LIBRARY).order_by("name")


@console.page
class DocumentsPage(Page):
    route = "documents/"
    name = "documents"
    template_name = "console/documents.html"
    entry = Entry("Documents", "description", Section.MEMORY, order=60)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        documents = Document.objects.visible_to(self.actor).files()
        documents = documents.select_related("channel", "author").order_by("-at", "pk")
        form = FilterForm(self.request.GET, self.actor)
        return super().get_context_data(places=places_for(self.actor), **form.page_context([*documents[form.window()]]))

    def post(self, request: HttpRequest) -> HttpResponse:
        """One file that cannot be read does not hold the others back."""
        files = request.FILES.getlist("files")
        if not 0 < len(files) <= MAX_FILES:
            raise InvalidInput(f"Choose from 1 to {MAX_FILES} files.")
        channel = request.POST.get("channel", "")
        written = request.POST.get("date", "")
        day = parse_day(written, "The date") if written else None
        for file in files:
            try:
                document = document_upload(actor=self.actor, file=file, channel=channel, day=day)
                tell = messages.warning if document.notices else messages.success
                tell(request, " ".join([f"Added {document.name}.", *document.remarks]))
            except InvalidInput as problem:
                messages.error(request, str(problem))
        return redirect("admin:documents")


@console.page
class DocumentPage(Page):
    route = "documents/<int:pk>/"
    name = "document"
    template_name = "console/document.html"
    entry = DocumentsPage.entry
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if (document := Document.objects.visible_to(self.actor).filter(pk=kwargs["pk"]).first()) is None:
            raise NotFound("There is no such document.")
        return super().get_context_data(
            title="Document",
            document=document,
            passages=document.passages.visible_to(self.actor)
            .order_by("at")
            .only("page", "section", "text", "document"),
            may_delete=may_delete(self.actor, document),
        )

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        document_delete(actor=self.actor, document_id=pk)
        messages.success(request, "Erased, with all that came from it.")
        return redirect("admin:documents")
