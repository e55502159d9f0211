"""The REST root: who is calling, the one error shape, and every app's routers."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.urls import URLPattern, path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation
from ninja.renderers import JSONRenderer
from ninja.responses import NinjaJSONEncoder
from ninja.security import APIKeyCookie, HttpBearer
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from integrations.credentials.authentication import REST_PATH, bearer_of, caller_for, site_url
from integrations.credentials.limits import throttled
from lore_project.apps import declared
from memory.access import Actor, Door
from memory.auth.callers import Caller, NotSignedIn, TooManyRequests, open_to
from memory.console.session import actor_for_user
from memory.errors import Busy, LoreError
from memory.rest.errors import failure_of
from memory.work.jobs import describe_failure

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 256_000
DESCRIPTION = (
    "Every route acts as one person, and sees only what they may see. Send an API key from the console's Connect page "
    "as `Authorization: Bearer KEY`. On this page, being signed in to the console is enough."
)


class Problem(BaseModel):
    code: str
    message: str


class Bearer(HttpBearer):
    def __call__(self, request: HttpRequest) -> Caller | None:
        header = request.headers.get("Authorization")
        # A browser that is signed in falls through to its cookie. A bad token never does.
        if header is None and settings.SESSION_COOKIE_NAME in request.COOKIES:
            return None
        return self.authenticate(request, bearer_of(header or ""))

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        return throttled(caller_for(token, Door.REST, site_url(request.get_host()) + REST_PATH))


class ConsoleSession(APIKeyCookie):
    """Its base class checks the CSRF token."""

    param_name = settings.SESSION_COOKIE_NAME

    def authenticate(self, request: HttpRequest, key: str | None) -> Caller:
        def caller() -> Caller:
            actor = actor_for_user(request.user.pk) if key and request.session.exists(key) else None
            if actor is None:
                raise NotSignedIn("Your session has ended. Sign in to the console again, or send an API key.")
            person = actor.require_person()
            return Caller(Actor.of(person, Door.REST), open_to(person), f"session:{person.pk}", caller)

        return throttled(caller())


class Encoder(NinjaJSONEncoder):
    def default(self, o: Any) -> Any:
        """Times as MCP writes them. Django would cut them to the millisecond."""
        return to_jsonable_python(o) if isinstance(o, datetime) else super().default(o)


class Renderer(JSONRenderer):
    encoder_class = Encoder


class LoreAPI(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, *args: Any, **kwargs: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(*args, **kwargs)
        shape = {"type": "object", "properties": {"error": Problem.model_json_schema()}, "required": ["error"]}
        schema["components"]["schemas"]["Failure"] = shape
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
        for methods in schema["paths"].values():
            for operation in methods.values():
                operation["responses"]["default"] = {"description": "An error", "content": content}
        return schema


api = LoreAPI(
    title="Lore",
    version="1",
    description=DESCRIPTION,
    auth=[Bearer(), ConsoleSession()],
    docs=Swagger({"validatorUrl": None}),  # by default the page would send its address to a public validator
    renderer=Renderer(),
    urls_namespace="api",
)
for routers in declared("api", "ROUTERS"):
    for router in routers:
        api.add_router("", router)


def failure(status: int, code: str, message: str, **headers: str) -> JsonResponse:
    return JsonResponse({"error": {"code": code, "message": message}}, status=status, headers=headers)


def error_response(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    match error:
        case TooManyRequests():
            return failure(429, "too_many_requests", str(error), **{"Retry-After": str(error.seconds)})
        case Busy():
            return JsonResponse(failure_of(error)[1], status=503, headers={"Retry-After": str(error.seconds)})
        case LoreError():
            status, body = failure_of(error)
            return JsonResponse(body, status=status, headers={"WWW-Authenticate": "Bearer"} if status == 401 else {})
        case ValidationError():
            fault = error.errors[0]
            field = ".".join(str(part) for part in fault["loc"] if part not in ("body", "filters", "paging"))
            return failure(400, "invalid_input", f"{field[:100] or 'body'}: {fault['msg']}.")
        case HttpError(status_code=403):
            return failure(403, "not_allowed", "With a cookie, send the CSRF token as X-CSRFToken. Or use an API key.")
        case HttpError() | SuspiciousOperation() | MultiPartParserError():
            return failure(
                400, "invalid_input", "Lore could not read that request. Check that its body is well formed."
            )
        case OperationalError() | InterfaceError():
            logger.error("The database failed a request: %s", describe_failure(error))
            return failure(503, "unavailable", "The database cannot take that now. Try again.", **{"Retry-After": "5"})
    logger.exception("A request failed.")
    return failure(500, "failed", "Lore could not finish that request. The server's log says why.")


for kind in (Exception, HttpError, ValidationError):
    api.add_exception_handler(kind, error_response)


def guarded(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def within_limits(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        length = request.headers.get("Content-Length", "")
        # An upload has the limit of the function that takes it.
        if request.content_type != "multipart/form-data" and length.isdecimal() and int(length) > MAX_BODY_BYTES:
            return failure(413, "too_large", f"A request's body holds at most {MAX_BODY_BYTES // 1000} kB.")
        response = view(request, **kwargs)
        if response.status_code == 405:
            return failure(405, "wrong_method", f"Use one of: {response['Allow']}.", Allow=response["Allow"])
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return within_limits


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    return failure(404, "not_found", f"There is no such route. {REST_PATH}/docs lists them.")


def urls() -> tuple[list[URLPattern], str, str]:
    patterns, app, namespace = api.urls
    routes = [each for each in patterns if isinstance(each, URLPattern) and each.name != "api-root"]
    for route in routes:
        route.callback = guarded(route.callback)
    index = path("", RedirectView.as_view(url="docs"), name="api-root")
    return [*routes, index, re_path("", no_such_route)], app, namespace
