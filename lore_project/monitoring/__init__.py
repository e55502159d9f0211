"""How an operator sees the whole installation: logs, metrics, `/healthz` and `lore doctor`."""
