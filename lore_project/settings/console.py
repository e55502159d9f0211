"""The web server and the console."""

from pathlib import Path
from urllib.parse import urlsplit

from django.utils.csp import CSP

from lore_project.settings.api import *  # noqa: F403
from lore_project.settings.core import LORE_PUBLIC_URL

_package = Path(__file__).resolve().parent.parent
# A wheel carries the templates inside the package; a checkout keeps them at its top.
_templates = _package / "templates" if (_package / "templates").is_dir() else _package.parent / "templates"

ROOT_URLCONF = "lore_project.urls"
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
LOGIN_URL = "/console/login/"

_public = urlsplit(LORE_PUBLIC_URL)
_host = _public.hostname or ""
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "lore_session", "lore_csrf"  # other apps on this host share the cookie jar
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _public.scheme == "https" else None
SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _public.scheme == "https"
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _public.scheme == "https" else 0

# The theme's Alpine.js evaluates expressions, and its templates hold inline styles. No inline script runs.
SECURE_CSP: dict[str, list[str]] = {
    "default-src": [CSP.SELF],
    "script-src": [CSP.SELF, CSP.UNSAFE_EVAL],
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}

_teal = [
    "#f0fdfa",
    "#ccfbf1",
    "#99f6e4",
    "#5eead4",
    "#2dd4bf",
    "#14b8a6",
    "#0f766e",
    "#115e59",
    "#134e4a",
    "#0b3b38",
    "#042f2e",
]
UNFOLD = {
    "SITE_TITLE": "Lore",
    "SITE_HEADER": "Lore",
    "SITE_SYMBOL": "history_edu",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": f"{STATIC_URL}console/icon.svg"}],
    "SHOW_HISTORY": False,
    "STYLES": [f"{STATIC_URL}console/console.css"],
    "SCRIPTS": [f"{STATIC_URL}console/forms.js", f"{STATIC_URL}console/console.js"],
    "COLORS": {"primary": dict(zip(map(str, [50, *range(100, 1000, 100), 950]), _teal, strict=True))},
}

# The audit log keeps the names of these rows for good. Any other may be named by what someone said, and can be erased.
LORE_NAMED_IN_AUDIT = {
    "approvals.approverrule",
    "credentials.apikey",
    "credentials.grant",
    "harness.suite",
    "llm.endpoint",
    "mcp.integration",
    "memory.channel",
    "memory.group",
    "memory.person",
    "research.agent",
    "research.routing",
    "research.team",
}

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
