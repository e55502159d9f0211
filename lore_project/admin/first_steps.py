"""The last two steps of setting up, a model and a first question, and the Overview's list of what is left."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from integrations.llm.endpoints import default_endpoint, endpoint_draft, endpoint_list, endpoint_save
from integrations.llm.models import Endpoint
from integrations.llm.probe import probe
from integrations.llm.setup import NAME
from lore_project.console.uploads import uploads_of
from memory.access import Actor
from memory.console.entries import Entry, Section
from memory.console.forms import cleaned
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput
from memory.models import Job, Message, Person, Role
from research.admin.models import read_stored_messages
from research.models import Run
from research.suggestions import suggested_questions


def first_steps(actor: Actor) -> list[tuple[bool, str, str]]:
    """An operator's checklist: for each step, whether it is done, its title and its URL.

    It is empty once all steps but the optional model are done.
    """
    has_messages = Message.objects.visible_to(actor).exists()
    has_reviewer = Person.objects.visible_to(actor).filter(roles__contains=[Role.REVIEWER]).exists()
    has_asked = Run.objects.filter(asker=actor.person).exists()
    if has_messages and has_reviewer and has_asked:
        return []
    ways_in = [
        (False, "Connect Slack", reverse("admin:slack")),
        (False, "Import a Slack export", reverse("admin:sources")),
    ]
    reviewer = (False, "Make someone a reviewer, to settle conflicts", reverse("admin:memory_person_changelist"))
    model = (bool(default_endpoint(actor.workspace)), "Add a language model", reverse("admin:first_model"))
    return [
        *([(True, "Bring in messages", "")] if has_messages else ways_in),
        *([model] if actor.has_role(Role.SUPERUSER) else []),
        (has_asked, "Ask your first question", reverse("admin:first_question")),
        *([] if has_reviewer else [reviewer]),
    ]


class ModelForm(forms.Form):
    provider = forms.ChoiceField(
        choices=[
            (Endpoint.Provider.OPENAI, "OpenAI"),
            (Endpoint.Provider.ANTHROPIC, "Anthropic"),
            (Endpoint.Provider.OPENAI_COMPAT, "Another server: Ollama, vLLM, Azure OpenAI or a gateway"),
        ]
    )
    base_url = forms.CharField(label="Address", required=False, help_text="Such as http://localhost:11434/v1.")
    model = forms.CharField(label="Model", help_text="Its name, as the provider writes it.")
    api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Stored encrypted, and never shown.",
    )
    reads_private = forms.BooleanField(
        label="It may read private channels, and questions asked in private",
        required=False,
        help_text="A question in this console is private. Without this, such questions are answered with no model.",
    )
    reads_stored = forms.BooleanField(
        label="Have it read the messages that are already here",
        required=False,
        initial=True,
        help_text="Lore first says about how many tokens that takes.",
    )


@console.page
class FirstModelPage(Page):
    route = "setup/model/"
    name = "first_model"
    template_name = "setup/model.html"
    listed = False
    entry = Entry("Set up", "flag", Section.START, Role.SUPERUSER)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            form=ModelForm(label_suffix=""),
            in_use=default_endpoint(self.actor.workspace),
            policy=self.actor.workspace.policy,
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        values = cleaned(ModelForm(request.POST))
        config = settings.LORE_MODELS
        reads_stored = values.pop("reads_stored")
        addresses = {"openai": config.openai_base_url, "anthropic": config.anthropic_base_url}
        values |= {
            "base_url": addresses.get(values["provider"], values["base_url"]),
            "endpoint_id": endpoint_list(self.actor).filter(name=NAME).values_list("pk", flat=True).first(),
            "name": NAME,
            "is_default": True,
        }
        found = probe(endpoint_draft(actor=self.actor, **values))
        if not found.is_usable:
            raise InvalidInput(f"Nothing was saved. {' '.join(found.faults)}")
        with transaction.atomic():
            endpoint_save(actor=self.actor, **values)
            if reads_stored:
                read_stored_messages(request, self.actor)
        messages.success(request, " ".join([f"Lore now uses {values['model']}.", *found.faults]))
        return redirect("admin:first_question")


@console.page
class FirstQuestionPage(Page):
    route = "setup/question/"
    name = "first_question"
    template_name = "setup/question.html"
    listed = False
    entry = Entry("Set up", "flag", Section.START, Role.OPERATOR)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        upload = uploads_of(self.actor).first()
        stored = Message.objects.visible_to(self.actor)
        is_importing = bool(upload and upload.status == Job.Status.PENDING)
        is_refresh = "X-Lore-Refresh" in self.request.headers
        questions, has_more = suggested_questions(self.actor, tries=2 if is_refresh else 0)
        return super().get_context_data(
            upload=upload,
            has_messages=stored.exists(),
            is_reading=has_more or is_importing or stored.filter(unread__gt=0).exists(),
            questions=questions,
        )
