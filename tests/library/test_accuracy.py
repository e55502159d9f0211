import pytest

from tests.library.score import score


@pytest.mark.install
def test_the_documents_of_a_company_answer_with_no_model(home):
    right, wrong = score(home)
    assert right >= 0.85
    assert wrong <= 0.08
