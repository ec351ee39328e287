"""The base of the classes that have one method for each of the registry's routes."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from skillsync.client.connection import Connection
from skillsync.client.effects import Effect

Model = TypeVar("Model", bound=BaseModel)


class RouteGroup:
    """Sends the API's models over a connection, and validates the answers."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def _send(
        self, method: str, path: str, effect: Effect, body: BaseModel | bytes | None = None, /, **query: Any
    ) -> Any:
        """Send a request and return its JSON. Query values that are None are left out."""
        payload = body.model_dump(mode="json", exclude_none=True) if isinstance(body, BaseModel) else body
        given = {key: value for key, value in query.items() if value is not None}
        return self.connection.transport.json(method, path, payload, given, effect=effect)

    def _ask(
        self,
        model: type[Model],
        method: str,
        path: str,
        effect: Effect,
        body: BaseModel | bytes | None = None,
        /,
        **query: Any,
    ) -> Model:
        """Send a request and return its answer as that model."""
        try:
            return model.model_validate(self._send(method, path, effect, body, **query))
        except ValidationError:
            raise self.connection.transport.not_a_registry("unexpected JSON") from None
