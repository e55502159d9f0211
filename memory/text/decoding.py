"""The one place where the bytes of a person's file become text."""

import chardet

# Unicode, and the code pages that Windows saves in. With more than these, short Western files are misdetected.
ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
    cp1250 cp1251 cp1252 cp1255 cp1256 cp874 cp932 cp949 gb18030 big5""".split()


def text_from(content: bytes) -> str:
    """Raises `UnicodeError` for what is not text."""
    if encoding := chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)["encoding"]:
        return content.decode(encoding, "replace")
    raise UnicodeError("it is not text")
