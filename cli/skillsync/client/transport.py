"""HTTP as companies have it: proxies, private certificates, slow links and rate limits."""

import json
import os
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import exceptions

from skillsync_schemas import __version__
from skillsync_schemas.errors import Invalid, SkillsyncError
from skillsync_schemas.limits import MAX_ARCHIVE_BYTES

CONNECTIONS = 4
ATTEMPTS = 4
MAX_WAIT_SECONDS = 30
_BUSY = {429, 502, 503, 504}


class Unreachable(SkillsyncError):
    default_code = "unreachable"


class Transport:
    def __init__(self, url: str, token: str | None, *, patience: float | None = None) -> None:
        """With `patience`, each request gets one try of that many seconds."""
        if token and not (token.isascii() and token.isprintable()):
            raise Invalid("the token holds characters that no token has", hint="copy it again")
        self.url = url
        self._headers = {"User-Agent": f"skillsync/{__version__}"}
        self._headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._attempts = 1 if patience else ATTEMPTS
        seconds = _timeout()
        timeout = urllib3.Timeout(
            connect=min(patience or 10, seconds), read=min(patience or seconds, seconds)
        )
        self._pool = _pool(url, timeout=timeout, retries=False, maxsize=CONNECTIONS)

    def json(
        self, method: str, path: str, body: object = None, query: Mapping[str, Any] | None = None
    ) -> Any:
        """Send JSON, or a zip when `body` is bytes, and read JSON."""
        answer = self.request(method, path, body, query)
        try:
            return json.loads(answer) if answer else None
        except ValueError:
            raise self.not_a_registry("something other than JSON") from None

    def request(
        self, method: str, path: str, body: object = None, query: Mapping[str, Any] | None = None
    ) -> bytes:
        url = f"{self.url}/api/v1{path}" + (f"?{urlencode(query, doseq=True)}" if query else "")
        headers = dict(self._headers)
        if body is not None:
            headers["Content-Type"] = "application/zip" if isinstance(body, bytes) else "application/json"
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        attempt = 0
        while True:
            attempt += 1
            wait = 0.2 * 2 ** (attempt - 1)
            try:
                # Redirects are not followed, so that a token cannot be led to another server.
                response = self._pool.request(
                    method, url, body=payload, headers=headers, redirect=False, preload_content=False
                )
                data = response.read(MAX_ARCHIVE_BYTES + 1)
                if response.read(1):  # this read is also the one that notices a body cut short
                    raise self.not_a_registry("more data than any package has")
            except exceptions.HTTPError as error:
                if isinstance(error, exceptions.SSLError) or attempt == self._attempts:
                    raise self._unreachable(error) from None
            else:
                if response.status < 300:
                    return data
                with suppress(exceptions.InvalidHeader):
                    wait = max(wait, urllib3.Retry().get_retry_after(response) or 0)
                if response.status not in _BUSY or attempt == self._attempts or wait > MAX_WAIT_SECONDS:
                    raise self._refusal(response, data)
            time.sleep(wait)

    def not_a_registry(self, answer: str) -> Unreachable:
        return Unreachable(
            f"{self.url} answered with {answer}, not as a skillsync registry does",
            hint="check the address, including any path, and any proxy in between",
        )

    def _refusal(self, response: urllib3.BaseHTTPResponse, data: bytes) -> SkillsyncError:
        if location := response.get_redirect_location():
            hint = "if the registry has moved, use its new address"
            return Unreachable(f"{self.url} redirects to {location}", hint=hint)
        with suppress(ValueError, KeyError, TypeError):
            problem = json.loads(data)
            return SkillsyncError(str(problem["detail"]), code=problem["code"], hint=problem.get("hint"))
        if response.status in _BUSY:
            wait = response.headers.get("Retry-After")
            hint = f"try again later (Retry-After: {wait})" if wait else "try again later"
            return Unreachable(
                f"the registry at {self.url} is unavailable (HTTP {response.status})", hint=hint
            )
        return self.not_a_registry(f"HTTP {response.status}")

    def _unreachable(self, error: exceptions.HTTPError) -> Unreachable:
        cause: BaseException = error
        while inner := cause.__cause__ or next((a for a in cause.args if isinstance(a, Exception)), None):
            cause = inner
        reason = getattr(cause, "verify_message", None) or getattr(cause, "strerror", None) or str(cause)
        hint = "check the address, and that the registry is running"
        if isinstance(error, exceptions.ProxyError):
            reason, hint = f"the proxy failed: {reason}", "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
        elif isinstance(cause, ssl.SSLCertVerificationError):
            reason = f"its certificate is not trusted: {reason}"
            hint = "add your company's CA to the system trust store, or set SKILLSYNC_CA_FILE to its file"
        return Unreachable(f"cannot reach the registry at {self.url} ({reason})", hint=hint)


def _timeout() -> float:
    text = os.environ.get("SKILLSYNC_TIMEOUT") or "60"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise Invalid(f"SKILLSYNC_TIMEOUT is {text!r}, not a number of seconds")


def _pool(url: str, **options: Any) -> urllib3.PoolManager:
    address = urlsplit(url)
    if address.scheme == "https":
        import truststore

        context = options["ssl_context"] = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if file := os.environ.get("SKILLSYNC_CA_FILE"):
            try:
                context.load_verify_locations(file)
            except OSError as error:
                raise Invalid(f"SKILLSYNC_CA_FILE: cannot load {file}: {error.strerror}") from None
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return urllib3.PoolManager(**options)
    try:
        via = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=unquote(via.auth)) if via.auth else None
        return urllib3.ProxyManager(via._replace(auth=None).url, proxy_headers=headers, **options)
    except exceptions.LocationValueError:
        hint = "correct HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, or list the registry in NO_PROXY"
        raise Unreachable("the proxy setting is not an http:// or https:// address", hint=hint) from None
