"""A reader for each kind of file. They run in a process of their own, and give `memory.documents.structure`."""

MARKDOWN = {".md", ".markdown"}
HTML = {".html", ".htm"}
SEPARATED = {".csv", ".tsv"}
PLAIN = {".txt", ".text", ".rst", ".adoc", ".log", ""}
DOCUMENTS = {".pdf", ".docx", ".xlsx", ".xlsm", ".pptx"} | MARKDOWN | HTML | SEPARATED | PLAIN
PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}
