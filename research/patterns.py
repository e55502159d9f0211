import re


def pattern(text: str) -> re.Pattern[str]:
    """Compile a pattern that ignores case, and in which an apostrophe also matches a curly one."""
    return re.compile(text.replace("'", "['’]"), re.IGNORECASE)
