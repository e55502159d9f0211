"""Install and run Lore's own PostgreSQL and Valkey."""
