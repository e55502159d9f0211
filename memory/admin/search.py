from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.console.entries import Entry, Section
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput
from memory.privacy.messages import erasable_among, message_erase
from memory.search.results import search

RESULTS = 30


@console.page
class SearchPage(Page):
    route = "search/"
    name = "find"
    template_name = "console/search.html"
    entry = Entry("Search", "search", Section.START, order=20)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        text = self.request.GET.get("q", "").strip()
        found: dict[str, Any]
        try:
            found = search(actor=self.actor, text=text, limit=RESULTS) if text else {}
        except InvalidInput as problem:
            found = {"problem": problem}
        messages_found = [each for each in found.get("results", []) if "message" in each]
        erasable = erasable_among(self.actor, [each["message"] for each in messages_found])
        for source in messages_found:
            source["may_erase"] = source["message"] in erasable
        return super().get_context_data(q=text, **found)

    def post(self, request: HttpRequest) -> HttpResponse:
        message_erase(actor=self.actor, reference=request.POST.get("erase", ""))
        messages.success(request, "Erased for good. Slack keeps its own copy until you delete it there.")
        return redirect(request.get_full_path())
