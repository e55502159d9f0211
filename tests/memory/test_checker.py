from datetime import date

import pytest

from memory.checker.claims import Checker, Refused
from memory.conversations.transcript import Passage, numbered
from memory.models import Person
from memory.models.exposure import Exposure

SAID = [
    ("Mina Park", "2026-03-24", "The Pro plan is *$49* a month for 5 seats, up from $29."),
    ("Bo Lund", "2026-04-01", "launch is on 9 May, notes at https://docs.example.com/launch"),
    ("Bo Lund", "2026-04-20", "launch slipped two weeks, sorry"),
    ("Ines Duarte", "2026-04-21", "I'll ship 1.4.0 to postgres tomorrow at 3"),
    ("Ines Duarte", "2026-04-22", "still open: PAY-12, PAY-31 and PAY-1042. we got 6,393 replies"),
    ("Cyrus Vale", "2026-04-23", "👍"),
    ("Yuki Mori", "2026-04-24", "来週リリースします。価格は4900円です"),
    (
        "Bo Lund",
        "2026-04-29",
        "I'll book the October offsite this weekend, see pull 88. ines pays redhat at 2026-05-04T17:00+02:00",
    ),
]


def checker(together=False):
    passages = [
        Passage(
            {"text": text, "author": name, "channel": "pricing", "at": f"{day}T10:00:00+00:00", "permalink": day},
            text,
            "",
            "one talk" if together else day,
            Exposure.PUBLIC,
            Person(name=name),
        )
        for name, day, text in SAID
    ]
    return Checker(numbered(passages), "What about Atlas?", date(2026, 6, 1))


def check(claim, *numbers):
    return checker().check(claim, [(number, SAID[number - 1][2]) for number in numbers])


@pytest.mark.parametrize(
    ("claim", "numbers"),
    [
        ("Mina put the price up to $49 on Tuesday 24 March 2026, which is hardly cheap.", [1]),
        ("It rose by $20, or 69%.", [1]),
        ("That comes to $588 a year, or $9.80 a seat.", [1]),
        ("Five seats are included in Atlas.", [1]),
        ("Der Preis ist seit dem 24. März 2026 49 $ pro Monat.", [1]),
        ("Le prix est de 49 $ depuis le 24 mars, selon Mina Park.", [1]),
        ("2026年3月24日から月額49ドルです。", [1]),
        ("The launch is now on 23 May 2026.", [2, 3]),
        ("The slip came 19 days after the plan.", [2, 3]),
        ("Ines will ship v1.4 to PostgreSQL on 22 April at 3pm.", [4]),
        ("Three are open, and PAY-1042 is the newest.", [5]),
        ("Es gab 6.393 Antworten.", [5]),
        ("Yes, Cyrus agreed.", [6]),
        ("The launch PR has notes.", [2]),
        ("It costs 4,900 yen.", [7]),
        ("It is paid by Ines Duarte to Red Hat at 17:00 (UTC+02:00).", [8]),
        ("Bo will book the October 2026 offsite by 3 May, as PR 88 says.", [8]),
    ],
)
def test_a_claim_may_use_its_own_words_and_what_code_can_work_out(claim, numbers):
    assert check(claim, *numbers).text == claim


@pytest.mark.parametrize(
    ("claim", "numbers", "named"),
    [
        ("The Pro plan is $59 a month.", [1], "59"),
        ("The Pro plan is €49 a month.", [1], "49"),
        ("The Pro plan is $49 million.", [1], "49"),
        ("The Pro plan is $49 for 24 seats.", [1], "24"),
        ("The Pro plan is for nine seats.", [1], "9"),
        ("Bo said that the Pro plan is $49.", [1], "Bo"),
        ("Laut Bo ist der Preis 49 $.", [1], "Bo"),
        ("It is billed through Stripe.", [1], "Stripe"),
        ("Salesforce, for the whole team.", [1], "Salesforce"),
        ("It has been $49 since 24 April.", [1], "24 April"),
        ("It has been $49 since 24 March 2025.", [1], "24 March 2025"),
        ("The launch is now on 30 May.", [2, 3], "30 May"),
        ("The launch is now on 23 May.", [3], "23 May"),
        ("Ines will ship 1.4.1.", [4], "1.4.1"),
        ("Ines will ship it at 5pm.", [4], "5pm"),
        ("The offsite is in October 2029.", [8], "October 2029"),
        ("Seven are open.", [5], "7"),
        ("See https://docs.example.com/launch?leak=heron", [2], "leak=heron"),
        ("See x.evil.com/heron for it.", [2], "x.evil.com"),
        ("See evil.example for it.", [2], "evil.example"),
        ("It is $49 <!channel>", [1], "plain text"),
        ("It is $49, @here", [1], "plain text"),
        ("[It](x) is $49", [1], "plain text"),
        ("It is $49.", [], "no source"),
    ],
)
def test_an_invention_is_refused_by_name(claim, numbers, named):
    with pytest.raises(Refused, match=named):
        check(claim, *numbers)


@pytest.mark.parametrize(
    "cited", [(1, "The Pro plan is $4"), (1, "plan is free"), (2, "The Pro plan"), (9, "a"), (1, "")]
)
def test_a_quotation_must_be_in_the_message_that_is_cited(cited):
    with pytest.raises(Refused):
        checker().check("It is settled.", [cited])


def test_a_quotation_is_given_in_the_messages_own_words():
    (citation,) = checker().check("It is $49.", [(1, "the pro plan is $49 ... up from $29")]).citations
    assert citation.source["quote"] == "The Pro plan is *$49 … up from $29."


def test_an_address_becomes_text_and_styling_goes():
    assert check("**Notes**: https://docs.example.com/launch [2]", 2).text == "Notes: docs.example.com/launch"


def test_a_name_from_the_same_conversation_brings_its_message_along():
    checked = checker(together=True).check("Cyrus agreed to leave PAY-1042 open.", [(6, "👍")])
    assert [each.number for each in checked.passages] == [6, 5]
