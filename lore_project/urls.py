from django.urls import include, path
from django.utils.module_loading import autodiscover_modules
from django.views.generic import RedirectView

from lore_project import rest
from lore_project.monitoring.healthz import healthz
from lore_project.monitoring.metrics import metrics
from memory.console.site import console

autodiscover_modules("admin")  # here rather than at start-up, which commands would pay for

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("console/", console.urls),
    path("healthz", healthz),
    path("metrics", metrics),
    path("api/v1/", rest.urls()),
    path("", include("integrations.credentials.oauth.urls")),
]
