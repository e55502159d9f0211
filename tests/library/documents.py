"""The files of an invented logistics company, in every format that Lore reads, and a little of its chat."""

import csv
import io
import json
import random
import zipfile
from datetime import UTC, date, datetime

from openpyxl.styles import Font

from tests.files import add_footnotes, add_slide, deck, filled_form, pdf, png, word, word_table, workbook


def separated(rows, delimiter=","):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    return file.getvalue()


def cells(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


def handbook(document):
    def section(title, *paragraphs, level=1):
        document.add_heading(title, level)
        return [document.add_paragraph(text) for text in paragraphs]

    document.add_heading("Tarnwick Freight Employee Handbook", 0)
    document.add_paragraph("Last updated: 12 February 2024")
    section(
        "Working hours",
        "Our standard week is 37.5 hours. Everyone is expected to be reachable between 10:00 and 15:00, which we call "
        "core hours. Outside those, agree your pattern with your manager.",
        "Office staff may work from home on two days each week. Depot staff work on site.",
    )
    (holiday, _) = section(
        "Leave",
        "Full-time employees get 27 days of paid holiday a year.",
        "Up to five unused days may be carried over. They lapse on 31 March.",
    )
    section(
        "Parental leave",
        "A birth parent may take leave from two weeks before the due date. It lasts 26 weeks at full pay.",
        "A partner gets 8 weeks at full pay, to be taken within the first year.",
        level=2,
    )
    section("Sickness", "Tell your manager before 09:00. We need a doctor's note from the fourth day.", level=2)
    document.add_page_break()
    (probation,) = section("Joining and leaving", "The probation period is ")
    probation.add_run("six months").font.strike = True
    probation.add_run(" three months.")
    probation.add_run(" HR only: we may extend it to nine months.").font.hidden = True
    document.add_paragraph("After probation, either side must give two months' notice. On your last day:")
    for step in ("Hand your laptop to IT.", "Return your badge at reception.", "Send your final expenses to Finance."):
        document.add_paragraph(step, "List Number")
    section("Learning", "Each employee has a training budget of £800 a year. Ask your manager before you book.")
    add_footnotes(document, {holiday: "Staff with five years of service get 30 days."})


def vendors(document):
    document.add_heading("Approved couriers", 1)
    document.add_paragraph("Use these couriers for last-mile deliveries. Prices are for one parcel of up to 20 kg.")
    table = word_table(
        document,
        cells("""
            City | Courier | Price | Cut-off | Account manager
            Leeds | Pennine Parcels | £6.40 | 16:00 | Rhea Dunmore
             | Aire Express | £7.10 | 18:30 | Colm Barrow
             | Kirkstall Cycles | £4.90 | 14:00 | Tess Okafor
            Bristol | Avon Vans | £6.85 | 17:00 | Idris Pell
             | Clifton Couriers | £8.20 | 19:00 | Noor Hadley
            Glasgow | Clyde Carriers | £7.75 | 15:30 | Ewan Strang"""),
    )
    table.cell(1, 0).merge(table.cell(3, 0))
    table.cell(4, 0).merge(table.cell(5, 0))


def minutes(document):
    document.add_heading("Operations board minutes, 9 June 2026", 1)
    word_table(document, cells("Chair | Maren Holt\nMinutes | Jonah Weiss\nPlace | Leeds depot"))
    document.add_heading("Fleet", 2)
    document.add_paragraph(
        "Priya presented two bids for the electric vans. The board chose Voltrak over Greenhaul, because Voltrak can "
        "service the vans at our own depots overnight. The first order is for 14 vans."
    )
    document.add_heading("Night shift", 2)
    document.add_paragraph(
        "A night shift at Bristol was discussed. No decision was taken, and it returns in September."
    )
    document.add_heading("Actions", 2)
    for action in (
        "Priya Nair to sign the van contract by 30 June.",
        "Tomas Reyes to get quotes for the charging points.",
        "Jonah Weiss to survey the Bristol staff about night work.",
    ):
        document.add_paragraph(action, "List Bullet")


def with_footer(html, footer):
    def draw(page):
        page.write_html(html)
        page.set_font(size=8)
        page.text(10, 287, f"{footer} - Page {page.page}")
        page.set_font(size=11)

    return draw


def travel_policy():
    first = """<h1>Travel and expenses policy</h1><p>Effective 1 April 2026</p>
        <p>This policy covers every journey made for the company. Book through the travel desk where you can, and keep
        your receipts. Claims must be submitted within 45 days of the end of the trip.</p>
        <h2>Employees</h2><p>The taxi limit is £70 a day. Hotels are capped at £160 a night in London and
        £110 elsewhere.
        Meals are reimbursed up to £40 a day.</p><p>Flights of over six hours may be booked in premium economy.</p>
        <h2>Contractors</h2><p>The taxi limit is £30 a day. Hotels are capped at £95 a night. Meals are not
        reimbursed.</p>"""
    second = """<h2>Using your own car</h2><p>Mileage is paid at <s>40p</s> 45p a mile. Parking is refunded, and fines
        are not.</p><h2>Approvals</h2><ul><li>Trips of up to £500: your manager</li>
        <li>Trips of up to £2,000: your department head</li><li>Anything above that: the finance director</li></ul>"""
    return pdf(*(with_footer(html, "Tarnwick Freight, internal") for html in (first, second)))


TOWNS = """Aberdeen Bangor Bath Belfast Carlisle Chester Cork Derby Dover Dundee Durham Ely Exeter Galway Hereford Hull
    Inverness Ipswich Kendal Lancaster Leicester Lincoln Luton Newport Norwich Oban Oxford Penzance Perth
    Plymouth Preston
    Reading Ripon Salisbury Sligo Stirling Swansea Taunton Truro Wells Wigan Worcester Wrexham York""".split()


def rate_card(page):
    page.write_html("<h1>Pallet rate card</h1><p>Rates are from the Leeds depot, and exclude VAT.</p>")
    rows = [[town, f"£{41 + 2 * n}", f"£{150 + 3 * n}", f"{1 + n % 4} days"] for n, town in enumerate(TOWNS)]
    with page.table([["Destination", "Half pallet", "Full pallet", "Transit time"], *rows], repeat_headings=0):
        pass


def contract():
    terms = """<h1>Master services agreement</h1><p>Between Tarnwick Freight Ltd and Halloway Foods plc</p>
        <h2>1. Term</h2><p>This agreement runs for 36 months from its signature. It then renews for a year at
        a time.</p>
        <h2>2. Payment</h2><p>Halloway Foods pays each invoice within 60 days. Late payments bear interest at 4% above
        the base rate.</p><h2>3. Liability</h2><p>The liability of Tarnwick Freight is capped at £250,000 for any one
        event.</p><h2>4. Termination</h2><p>Either party may end this agreement by giving 90 days of written notice.</p>
        <h2>5. Law</h2><p>This agreement is governed by the law of Scotland.</p>"""
    return pdf(lambda page: page.write_html(terms), lambda page: page.image(png(), 0, 0, 210, 297))


def supplier_form():
    answers = {"Supplier name": "Brackwater Pallets Ltd", "Credit limit": "£18,000", "Main contact": "Olive Marsh"}

    def draw(page):
        page.write_html("<h1>New supplier form</h1>")
        for line, label in enumerate(answers):
            page.text(10, 50 + 10 * line, f"{label}:")

    places = [(150, 696 - 28.35 * line, 400, 711 - 28.35 * line) for line in range(len(answers))]
    return filled_form(
        pdf(draw), {f"Text{n}": each for n, each in enumerate(zip(answers.values(), places, strict=True))}
    )


def budget(book):
    sheet, people, old = book.active, book.create_sheet("Headcount"), book.create_sheet("Draft")
    sheet.title, old.sheet_state = "Budget", "hidden"
    sheet.append(["Operating budget by department"])
    sheet.append([])
    sheet.append(["Department", "Q1", "Q2", "Q3", "Q4", "Contingency", "Budget holder"])
    for row in (
        ["Marketing", 42000, 38500, 51000, 64000, 0.05, "Lena Fisk"],
        ["Fleet", 310000, 295000, 330000, 342500, 0.125, "Priya Nair"],
        ["IT", 88000, 91000, 79500, 83000, 0.08, "Omar Said"],
        ["Warehousing", 205000, 207500, 212000, 260000, 0.1, "Tomas Reyes"],
    ):
        sheet.append(row)
    for row in sheet.iter_rows(min_row=4):
        for cell in row[1:6]:
            cell.number_format = "0.0%" if cell.column == 6 else '"£"#,##0'
    for cell in sheet[3]:
        cell.font = Font(bold=True)
    people.append(["Depot", "Role", "Planned hires", "Start date"])
    people.append(["Leeds", "Drivers", 12, date(2027, 2, 1)])
    people.append([None, "Mechanics", 3, date(2027, 4, 5)])
    people.append(["Bristol", "Drivers", 7, date(2027, 3, 15)])
    people.merge_cells("A2:A3")
    for cell in people["D"]:
        cell.number_format = "d mmm yyyy"
    old.append(["Department", "Q3"])
    old.append(["Marketing", 99000])


def assets():
    chance = random.Random(7)
    kinds, sites = ["Forklift", "Scanner", "Trailer", "Laptop", "Pallet jack"], ["Leeds", "Bristol", "Glasgow"]
    rows = [
        [f"TF-{n:04}", chance.choice(kinds), chance.choice(sites), f"£{chance.randrange(200, 9000)}"]
        for n in range(1, 1001)
    ]
    rows[776], rows[41] = ["TF-0777", "Trailer", "Glasgow", "£12,345"], ["TF-0042", "Scanner", "Bristol", "£9,610"]
    return separated([["Asset tag", "Kind", "Site", "Book value"], *rows])


def review(presentation):
    add_slide(presentation, "Quarterly business review", ["Third quarter", "Presented by Maren Holt"])
    add_slide(
        presentation,
        "Highlights",
        ["Revenue grew 11% to £4.2 million", "On-time delivery reached 96.4%", "We won the Halloway Foods contract"],
        notes="If asked: we lost the Dunmere Paper account, because their new owner runs its own lorries.",
    )
    table = "Depot | Parcels a day | Damage rate\nLeeds | 18,200 | 0.4%\nBristol | 9,700 | 0.9%\nGlasgow | 6,100 | 0.6%"
    add_slide(presentation, "Depots", table=cells(table))
    add_slide(presentation, "Next year", ["Open a fourth depot in Cardiff", "Move route planning to Wayfinder"])
    add_slide(presentation, "Old plan", ["Open a fourth depot in Norwich"]).element.set("show", "0")


RUNBOOK = """---
title: Payments runbook
owner: platform-team
status: draft
---

## Deploying

Deploys go out from the `main` branch on Tuesdays and Thursdays. Never deploy after 16:00.

## Rolling back payments

To roll back:

1. Freeze deploys with `shipctl freeze payments`.
2. Drain the settlement queue.
3. Run `shipctl rollback payments`.
4. Replay the failed webhooks.
5. Tell the finance team in #payments.

## Rotating the signing key

1. Create a new key in Vault.
2. Restart the gateway.
3. Revoke the old key after 24 hours.

## Alerts

The gateway times out after ~~30 seconds~~ 12 seconds. <!-- TODO: try 5 seconds -->

Alert | Threshold | Who is paged
--- | --- | ---
Card declines | 8% | Payments on-call
Queue depth | 5,000 | Platform on-call
Settlement delay | 45 minutes | Finance duty manager
"""

SECURITY = """<!DOCTYPE html><html><head><title>Security policy - Tarnwick wiki</title>
<style>.retired{text-decoration:line-through}.draft{display:none}</style></head><body>
<nav><a href="/">Home</a> <a href="/it">IT</a></nav><h1>Information security policy</h1>
<h2>Passwords</h2><p>A password must have at least <span class="retired">10</span> 14 characters. Store it in
Keyhold, our
password manager.</p><p class="draft">Passwords must have at least 20 characters.</p>
<h2>Devices</h2><p>Screens lock after 5 minutes. Report a lost laptop or phone to the service desk within one hour, on
extension 4400.</p><p>USB drives are not allowed on company laptops.</p>
<h2>How long we keep data</h2><table><thead><tr><th>Record</th><th>Kept for</th><th>Owner</th></tr></thead><tbody>
<tr><td>CCTV footage</td><td>31 days</td><td>Facilities</td></tr>
<tr><td>Delivery signatures</td><td>18 months</td><td>Operations</td></tr>
<tr><td>Invoices</td><td>7 years</td><td>Finance</td></tr></tbody></table>
<h2>Incidents</h2><dl><dt>Severity 1</dt><dd>Customer data is exposed. Respond within 15 minutes.</dd>
<dt>Severity 2</dt><dd>A system is down. Respond within 2 hours.</dd></dl><footer>Powered by a
wiki</footer></body></html>"""

OFFICE = """LEEDS OFFICE GUIDE

Getting in

The front door is open from 07:30 to 19:00. At other times, use your badge
at the side entrance on Canal Street.

Visitors

Register visitors with reception a day ahead. They may park in bays 1 to 6.
The guest wifi network is called Tarnwick-Visitors.

Fire

The assembly point is the car park of the Malt House pub. The alarm is
tested every Wednesday at 11:00.

Bikes

The bike shed is behind the loading bay. Ask Facilities for the code.
"""

SUPPORT = """# Customer support targets

We answer the phone from 08:00 to {closing} on weekdays.

A refund of up to {refund} needs no approval. Larger refunds go to the support lead.

Claims for damaged goods must reach us within 14 days of delivery.
"""


def files():
    """By name, in the order in which they are imported."""
    plans = """SKU | Plan | Monthly price | Tracked vehicles | Support
        TR-100 | Starter | £29 | 5 | Email
        TR-200 | Growth | £79 | 25 | Chat
        TR-300 | Fleet | £199 | 100 | Phone
        TR-400 | Enterprise | £549 | 500 | Named engineer"""
    licences = (
        "Licence | 10 | 50 | 100\nViewer | 120 | 500 | 900\nPlanner | 450 | 1900 | 3400\nAdmin | 700 | 3100 | 5600"
    )
    extensions = """Reception | 4100 | Ground floor
        Payroll | 4215 | First floor
        Goods inwards | 4330 | Loading bay
        Transport office | 4372 | Mezzanine"""
    made = {
        "Employee handbook.docx": word(handbook),
        "Approved couriers.docx": word(vendors),
        "Board minutes.docx": word(minutes),
        "Travel policy.pdf": travel_policy(),
        "Rate card.pdf": pdf(rate_card),
        "Halloway agreement.pdf": contract(),
        "Supplier form.pdf": supplier_form(),
        "Budget.xlsx": workbook(budget),
        "Quarterly review.pptx": deck(review),
        "payments-runbook.md": RUNBOOK,
        "security-policy.html": SECURITY,
        "office-guide.txt": OFFICE,
        "tracker-plans.csv": separated(cells(plans), ";").encode("cp1252"),
        "licence-prices-by-seats.csv": separated(cells(licences)),
        "phone-extensions.tsv": separated(cells(extensions), "\t"),
        "asset-register.csv": assets(),
        "support-targets-v1.md": SUPPORT.format(closing="17:00", refund="£50"),
        "support-targets-v2.md": SUPPORT.format(closing="20:00", refund="£120"),
    }
    return {name: content.encode() if isinstance(content, str) else content for name, content in made.items()}


CHAT = {
    "2025-11-03": "The claims deadline for travel expenses is 30 days from the end of the trip.",
    "2026-05-12": "Decided: the training budget goes up to £1,200 a year for each employee.",
    "2026-07-20": "We are changing the fire alarm test. From now on it is every Friday at 09:30.",
    "2026-08-04": "The summer party is at Roundhay Park this year.",
}


def write_export(path):
    with zipfile.ZipFile(path, "w") as export:
        export.writestr(
            "users.json", json.dumps([{"id": "U1", "team_id": "T1", "name": "maren", "real_name": "Maren Holt"}])
        )
        export.writestr("channels.json", json.dumps([{"id": "C1", "name": "general", "members": ["U1"]}]))
        for day, text in CHAT.items():
            ts = f"{datetime.fromisoformat(day).replace(hour=10, tzinfo=UTC).timestamp():.6f}"
            export.writestr(
                f"general/{day}.json", json.dumps([{"type": "message", "user": "U1", "ts": ts, "text": text}])
            )
