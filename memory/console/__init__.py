"""The base that every app builds its console screens on. An app declares them in its `admin` module.

    @admin.register(Run, site=console)          # a model's list and pages: `memory.console.models`
    class RunAdmin(ConsoleAdmin):
        entry = Entry("Runs", "route", Section.RESEARCH, role=Role.OPERATOR)

    @console.page                               # anything else: `memory.console.pages`
    class GapsPage(Page):
        route = "gaps/"
        name = "gaps"
        template_name = "console/gaps.html"
        entry = Entry("Gaps", "help", Section.REVIEW, waiting=count_gaps)

`actor_of(request)` gives the actor, and a page has it as `self.actor`. A view reads through `visible_to(actor)` and
writes, on a POST only, by calling the same function as Slack and REST. It need not catch that function's
`LoreError`: the console shows the message in the form, and keeps what was typed. Before a write that cannot be undone
it calls `memory.console.forms.confirm`. Templates extend `console/page.html`, which lists the
styles and partials that they share. In a test, `tests.console.helpers.browser(person)` is a signed-in client.
"""
