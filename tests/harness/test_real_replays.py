"""Each kind of change to agents is proposed from real replays. `test_end_to_end` does so for prompts and settings."""

import pytest

from harness.models import Proposal
from harness.proposals.findings import improvement_seek
from harness.setups import current_setup
from harness.suites.evaluations import evaluation_start
from integrations.llm.endpoints import endpoint_save
from memory.work.jobs import run_due_jobs
from research.agents.services import agent_list, agent_save, routing_set, team_save
from tests.cast import actor
from tests.harness.office import restating
from tests.playing import Cue


@pytest.mark.parametrize("part", ["routing", "mode", "members", "model"])
def test_the_change_that_undoes_a_harmful_edit_is_proposed(cast, operator, office, model, part):
    analyst, skeptic = (agent_list(operator).get(name=name).pk for name in ("analyst", "skeptic"))
    tiny = endpoint_save(actor=actor(cast.superuser), name="tiny", base_url=model.url, model="xs", reads_private=True)
    members = [skeptic] if part == "members" else [analyst, skeptic]
    team = team_save(actor=operator, name="pair", mode="council", member_ids=members, lead_id=skeptic)
    destination = {"team_id": team.pk} if part in ("mode", "members") else {"agent_id": skeptic}
    routing_set(actor=operator, every_question=True, **destination)

    def answer(request):
        """The analyst is careless, and so is anyone on the tiny model. A router picks the analyst."""
        cue = Cue.of(request)
        if cue.stage == "route":
            return cue.ranking("analyst")
        return restating(cue, is_careless=cue.agent == "analyst" or request["model"] == "xs")

    model.will(answer)
    sound = current_setup(cast.workspace)
    evaluation_start(actor=operator, suite_id=office.pk, queued=False)  # so that this set-up is remembered
    {
        "routing": lambda: routing_set(actor=operator, agent_id=analyst, every_question=True),
        "mode": lambda: team_save(actor=operator, team_id=team.pk, mode="router"),
        "members": lambda: team_save(actor=operator, team_id=team.pk, member_ids=[analyst]),
        "model": lambda: agent_save(actor=operator, agent_id=skeptic, endpoint_id=tiny.pk),
    }[part]()

    improvement_seek(actor=operator)
    run_due_jobs()
    proposal = Proposal.objects.get()
    assert current_setup(cast.workspace) | {proposal.key: proposal.value} == sound
    assert (proposal.before.passed, proposal.after.passed >= 5, proposal.after.tokens > 0) == (0, True, True)
