from datetime import time
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.console.entries import Entry, Section
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput, NotFound
from memory.text.dates import WEEKDAYS
from slackbot.outreach.digests import digest_set, digest_stop, watched_channels


@console.page
class DigestsPage(Page):
    route = "digests/"
    name = "digests"
    template_name = "console/digests.html"
    entry = Entry("Digests", "newspaper", Section.WORKSPACE, order=60)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        channels = watched_channels(self.actor).select_related("digest")
        return super().get_context_data(channels=channels, weekdays=WEEKDAYS, zone=self.actor.zone.key)

    def post(self, request: HttpRequest) -> HttpResponse:
        chosen, day, at, zone = (request.POST.get(name, "") for name in ("channel", "day", "time", "zone"))
        if (channel := next((each for each in watched_channels(self.actor) if str(each.pk) == chosen), None)) is None:
            raise NotFound("There is no such channel.")
        if day == "off":
            digest_stop(actor=self.actor, channel=channel)
            messages.success(request, f"{channel} gets no digest.")
            return redirect("admin:digests")
        try:
            weekday = None if day == "daily" else WEEKDAYS.index(day)
            clock = time.fromisoformat(at)
        except ValueError:
            raise InvalidInput("Choose a day, and a time such as 09:00.") from None
        clock = time(clock.hour, clock.minute)
        digest = digest_set(actor=self.actor, channel=channel, weekday=weekday, at=clock, time_zone=zone.strip())
        messages.success(request, f"{channel} gets a digest {digest}.")
        return redirect("admin:digests")
