"""Images and scanned pages, which are read only where settings wire up a reader for them."""

from dataclasses import replace

from django.conf import settings
from django.utils.module_loading import import_string

from memory.documents.errors import Cause, Unreadable
from memory.documents.formats.lines import block_of, unwrapped
from memory.documents.structure import Block, Parsed, Picture
from memory.models import Channel

MAX_LISTED_PAGES = 12


def with_pictures_read(parsed: Parsed, channel: Channel) -> Parsed:
    """The pages that could not be read are named in a notice. Raises `Unreadable` if that leaves nothing."""
    blocks: list[Block] = []
    unread, problem = [], None
    for block in parsed.blocks:
        if not isinstance(block, Picture):
            blocks.append(block)
        elif problem or not block.data_url:
            unread.append(block.page)
        else:
            try:
                lines = import_string(settings.LORE_PICTURE_READER)(channel, block.data_url).splitlines()
                blocks += [block_of(text, block.page) for text in unwrapped(lines)]
            except Unreadable as error:
                unread, problem = [*unread, block.page], error
    if unread and not blocks:
        raise problem or Unreadable(Cause.NO_TEXT, "has no text: it is blank, or a scan. Run OCR on it first.")
    return replace(parsed, blocks=blocks, notices=[*parsed.notices, *([scans_notice(unread)] if unread else [])])


def scans_notice(pages: list[int]) -> str:
    more = len(pages) - MAX_LISTED_PAGES
    listed = ", ".join(map(str, pages[:MAX_LISTED_PAGES])) + (f" and {more} more" if more > 0 else "")
    subject = f"Page {listed} is a scan, and was" if len(pages) == 1 else f"Pages {listed} are scans, and were"
    return f"{subject} not read. Run OCR on the file, and add it again."
