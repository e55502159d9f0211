"""Apps, servers and the memory's own settings."""

import ssl
from typing import Any

import dj_database_url

from lore_project.config import Core, load
from lore_project.home import local_address, socket_folder, stored_secret_key
from lore_project.settings.llm import *  # noqa: F403

CONFIG = load(Core)

LORE_CACHE = CONFIG.cache
LORE_PUBLIC_URL = CONFIG.public_url or local_address(CONFIG.home)
LORE_DATABASE_IS_EMBEDDED = not CONFIG.database_url
LORE_EMBEDDER = "integrations.llm.embeddings.configured_embedder"
LORE_EMBEDDING_MODEL = CONFIG.embedding_model
LORE_MODELS_DIR = CONFIG.models_dir
LORE_HALF_LIFE_DAYS = CONFIG.half_life_days
LORE_FADING_BELOW = CONFIG.fading_below
LORE_FADED_BELOW = CONFIG.faded_below
LORE_RETENTION_DAYS = CONFIG.retention_days
LORE_ALERT_MINUTES = CONFIG.alert_minutes

SECRET_KEY = CONFIG.secret_key or stored_secret_key(CONFIG.home)
SECRET_KEY_FALLBACKS = [CONFIG.old_secret_key] if CONFIG.old_secret_key else []
DEBUG = False
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "lore_project",
    "unfold",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "auditlog",
    "django_celery_beat",
    "memory",
    "integrations",
    "integrations.llm",
    "integrations.mcp",
    "approvals",
    "research",
    "harness",
    "slackbot",
]

_sockets = socket_folder(CONFIG.home)
_database: dict[str, Any] = {"ENGINE": "django.db.backends.postgresql", "NAME": "lore", "USER": "lore"}
if CONFIG.database_url:
    _database = dict(dj_database_url.parse(CONFIG.database_url))
else:
    _database |= {"HOST": str(_sockets), "PORT": 5432}
_database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
DATABASES = {"default": _database | {"CONN_HEALTH_CHECKS": True}}

LORE_REDIS_URL = CONFIG.redis_url or f"unix://{_sockets}/valkey.sock"
CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [LORE_REDIS_URL]}}
}
CELERY_BROKER_URL = LORE_REDIS_URL.replace("unix://", "redis+socket://")
if LORE_REDIS_URL.startswith("rediss://"):
    # Celery would check no certificate. TLS options in the URL replace these, and then redis-py's safe defaults hold.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
# Postgres holds the work, so a wake-up that cannot be sent at once is dropped.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 1}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"()": "lore_project.monitoring.logs.handler", "as_json": CONFIG.log_format == "json"}},
    "root": {"handlers": ["stderr"], "level": CONFIG.log_level},
}
