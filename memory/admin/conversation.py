"""The conversation around a source."""

from typing import Any

from memory.admin.search import SearchPage
from memory.citations.sources import message_source
from memory.console.pages import Page
from memory.console.site import console
from memory.conversations.pages import conversation_read, message_get


@console.page
class ConversationPage(Page):
    route = "conversation/"
    name = "conversation"
    template_name = "console/conversation.html"
    entry = SearchPage.entry
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        ref = self.request.GET.get("message", "")
        cited = message_get(self.actor, ref)
        page = conversation_read(actor=self.actor, ref=ref, cursor=self.request.GET.get("cursor"))
        # A thread shows its replies. In a channel's run of talk, they are a page of their own.
        replies = {} if any(each.thread_ts for each in page.messages) else page.replies
        return super().get_context_data(
            title=f"Conversation in {cited.channel}",
            rows=[(message_source(each), each == cited, replies.get(each.pk)) for each in page.messages],
            page=page,
        )
