"""Sending requests to a registry, with proxies, private certificates, timeouts and retries."""

import json
import math
import os
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import urllib3
from urllib3 import exceptions

from skillsync.client.effects import Effect, default_effect
from skillsync.client.exchange import AnswerTooLarge, Exchange, HttpAnswer
from skillsync.client.newer_client import how_to_upgrade
from skillsync.client.proxies import proxy_for
from skillsync.timeout import timeout_seconds
from skillsync_core.compatibility import VersionMismatch, is_too_old, old_client_error, old_registry_error
from skillsync_schemas import __version__
from skillsync_schemas.client_build import CLIENT_HEADER, ClientBuild
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.limits import MAX_ARCHIVE_BYTES

CONNECTIONS = 4
ATTEMPTS = 4
MAX_WAIT_SECONDS = 30
MAX_JSON_DEPTH = 64
_BUSY = {429, 502, 503, 504}
_DISK_FULL = 507
"""The registry itself says that it stored nothing."""


class Unreachable(SkillsyncError):
    """The registry could not be reached, or what answered is not a registry."""

    default_code = "unreachable"


class AnswerLost(Unreachable):
    """A change was sent, and it is not known whether the registry made it."""


class Transport:
    """Sends requests to one registry, retries them where that is safe, and turns failures into errors."""

    def __init__(
        self,
        url: str,
        token: str | None,
        *,
        patience: float | None = None,
        budget: float | None = None,
        on_offer: Callable[[ClientBuild], None] = lambda _client: None,
    ) -> None:
        """A request gets one try that ends within `patience` seconds, or within what is left of `budget`.

        With neither, it is retried, and may go on for as long as it makes progress. `on_offer` is given the
        client that each answer names.
        """
        if token and not (token.isascii() and token.isprintable()):
            raise Invalid("the token contains invalid characters", hint="copy it again")
        self.url = url
        self._on_offer = on_offer
        self._is_compatible = False
        self._headers = {"User-Agent": f"skillsync/{__version__}"}
        self._headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._attempts = 1 if patience or budget else ATTEMPTS
        self._patience = patience or math.inf
        self._budget = budget or math.inf
        self._timeout = timeout_seconds()
        silence = min(self._timeout, self._patience, self._budget)
        timeout = urllib3.Timeout(connect=min(10, silence), read=silence)
        self._pool = _pool(url, timeout=timeout, retries=False, maxsize=CONNECTIONS)

    def json(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, Any] | None = None,
        *,
        effect: Effect | None = None,
    ) -> Any:
        """Send JSON, or a zip when `body` is bytes, and read JSON."""
        answer = self.request(method, path, body, query, effect=effect)
        try:
            return _read_json(answer) if answer else None
        except RecursionError:
            raise self.not_a_registry("JSON that is nested too deeply") from None
        except ValueError:
            raise self.not_a_registry("something other than JSON") from None

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, Any] | None = None,
        *,
        effect: Effect | None = None,
    ) -> bytes:
        """The body of a successful answer. A request is sent again only when that can do no harm."""
        url = f"{self.url}/api/v1{path}" + (f"?{urlencode(query, doseq=True)}" if query else "")
        headers = dict(self._headers)
        payload = b""
        if body is not None:
            headers["Content-Type"] = "application/zip" if isinstance(body, bytes) else "application/json"
            payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        effect = effect or default_effect(method)
        if effect.how_to_check and not self._is_compatible:
            self.request("GET", "/client")  # a registry that is too old must not get a change to misread
        is_in_doubt = False
        for attempt in range(1, self._attempts + 1):
            wait = 0.2 * 2 ** (attempt - 1)
            exchange = Exchange(self._pool, method, url, headers, payload)
            try:
                answer = self._run(exchange)
            except (exceptions.HTTPError, TimeoutError) as error:
                failure: SkillsyncError = self._unreachable(error)
                is_in_doubt |= exchange.may_have_arrived
                may_pass = not isinstance(error, exceptions.SSLError)
            else:
                self._compare_versions(answer)
                status = answer.response.status
                if status < 300:
                    return answer.data
                failure = self._refusal(answer)
                if status < 500 and status not in _BUSY:
                    raise failure
                # A gateway also gives these after it has passed the request on, and so may a failed commit.
                is_in_doubt |= status >= 502 and status != _DISK_FULL
                wait = max(wait, _retry_after(answer))
                may_pass = status in _BUSY and wait <= MAX_WAIT_SECONDS
            if not may_pass or attempt == self._attempts or (is_in_doubt and not effect.is_repeatable):
                break
            time.sleep(wait)
        if is_in_doubt and effect.how_to_check:
            message = f"{failure.message}; the request was sent, and may have been carried out"
            registry_hint = None if isinstance(failure, Unreachable) else failure.hint
            hint = "; ".join(filter(None, (registry_hint, effect.how_to_check)))
            raise AnswerLost(message, hint=hint, code=failure.code)
        raise failure

    def _compare_versions(self, answer: HttpAnswer) -> None:
        """Raise an error if the answer shows that this client and the registry cannot work together."""
        headers = answer.response.headers
        if client := ClientBuild.from_header(headers.get(CLIENT_HEADER, "")):
            self._on_offer(client)
            if is_too_old(client.version):
                raise old_registry_error(self.url, client.version)
            if answer.response.status == VersionMismatch.status:
                raise old_client_error(__version__, client.version, how_to_upgrade(self.url))
            self._is_compatible = True
        elif (
            answer.response.status < 500
            and "X-Request-ID" in headers
            and "json" in headers.get("Content-Type", "")
        ):
            # That is how a registry answered before it named its version.
            raise old_registry_error(self.url, None)

    def _run(self, exchange: Exchange) -> HttpAnswer:
        if self._budget <= 0:
            raise TimeoutError("timed out")
        start = time.monotonic()
        try:
            return exchange.run(
                seconds_per_block=self._timeout,
                seconds_in_all=min(self._patience, self._budget),
                max_bytes=MAX_ARCHIVE_BYTES,
            )
        except AnswerTooLarge:
            raise self.not_a_registry("more data than any package has") from None
        finally:
            self._budget -= time.monotonic() - start

    def not_a_registry(self, answer: str) -> Unreachable:
        return Unreachable(
            f"{self.url} answered with {answer}, not as a skillsync registry does",
            hint="check the address, including any path, and any proxy in between",
        )

    def _refusal(self, answer: HttpAnswer) -> SkillsyncError:
        """The error for a response whose status is not a success."""
        response = answer.response
        if location := response.get_redirect_location():
            hint = "if the registry has moved, use its new address"
            return Unreachable(f"{self.url} redirects to {location}", hint=hint)
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            problem = _read_json(answer.data)
            return SkillsyncError(
                str(problem["detail"]), code=str(problem["code"]), hint=str(problem.get("hint") or "") or None
            )
        if response.status in _BUSY:
            wait = response.headers.get("Retry-After")
            hint = f"try again later (Retry-After: {wait})" if wait else "try again later"
            return Unreachable(
                f"the registry at {self.url} is unavailable (HTTP {response.status})", hint=hint
            )
        return self.not_a_registry(f"HTTP {response.status}")

    def _unreachable(self, error: Exception) -> Unreachable:
        cause: BaseException = error
        while inner := cause.__cause__ or next((a for a in cause.args if isinstance(a, Exception)), None):
            cause = inner
        reason = getattr(cause, "verify_message", None) or getattr(cause, "strerror", None) or str(cause)
        hint = "check the address, and that the registry is running"
        if isinstance(error, exceptions.ProxyError):
            reason = f"the proxy failed: {reason}"
            hint = "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
        elif isinstance(cause, ssl.SSLCertVerificationError):
            reason = f"its certificate is not trusted: {reason}"
            hint = "add your company's CA to the system trust store, or set SKILLSYNC_CA_FILE to its file"
        if isinstance(cause, TimeoutError):
            hint += "; on a slow link, raise SKILLSYNC_TIMEOUT"
        return Unreachable(f"cannot reach the registry at {self.url} ({reason})", hint=hint)


def _read_json(data: bytes) -> Any:
    """Parsed JSON. Nesting that the parser survives can still be too deep for what prints or validates it."""
    value = json.loads(data)
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        containers = (each for each in level if isinstance(each, dict | list))
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise RecursionError
    return value


def _retry_after(answer: HttpAnswer) -> float:
    with suppress(exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().get_retry_after(answer.response) or 0
    return 0


def _pool(url: str, **options: Any) -> urllib3.PoolManager:
    if urlsplit(url).scheme == "https":
        import truststore

        context = options["ssl_context"] = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if file := os.environ.get("SKILLSYNC_CA_FILE"):
            try:
                context.load_verify_locations(file)
            except OSError as error:
                raise Invalid(f"SKILLSYNC_CA_FILE: cannot load {file}: {error.strerror}") from None
    proxy = proxy_for(url)
    if not proxy:
        return urllib3.PoolManager(**options)
    try:
        via = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=unquote(via.auth)) if via.auth else None
        return urllib3.ProxyManager(via._replace(auth=None).url, proxy_headers=headers, **options)
    except exceptions.LocationValueError:
        hint = "correct HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, or list the registry in NO_PROXY"
        raise Unreachable("the proxy setting is not an http:// or https:// address", hint=hint) from None
