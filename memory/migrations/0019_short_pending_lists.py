from django.contrib.postgres.indexes import GinIndex
from django.db import migrations


def limit_pending_list(model: str, name: str) -> migrations.RunSQL:
    """Altered in place, since rebuilding a large index would take minutes."""
    return migrations.RunSQL(
        f"ALTER INDEX {name} SET (gin_pending_list_limit = 256); SELECT gin_clean_pending_list('{name}')",
        f"ALTER INDEX {name} RESET (gin_pending_list_limit)",
        state_operations=[
            migrations.RemoveIndex(model, name),
            migrations.AddIndex(model, GinIndex(fields=["terms"], name=name, gin_pending_list_limit=256)),
        ],
    )


class Migration(migrations.Migration):
    dependencies = [("memory", "0018_fallback_links")]
    operations = [limit_pending_list("message", "message_terms"), limit_pending_list("fact", "fact_terms")]
