"""Reading a page's form, or its filters, into one of the API's models."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_origin

from fastapi import Depends, Form, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

Field = Annotated[str, Form()]
Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], values: Mapping[str, object]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def filled_in(model: type[BaseModel]) -> Any:
    """A dependency. A browser also sends the boxes that were left blank; here they count as not given."""

    async def read(request: Request) -> BaseModel:
        sent = request.query_params if request.method == "GET" else await request.form()
        values: dict[str, object] = {}
        for name, field in model.model_fields.items():
            if texts := [
                text.strip() for text in sent.getlist(name) if isinstance(text, str) and text.strip()
            ]:
                is_list = get_origin(field.annotation) is list
                values[name] = " ".join(texts).replace(",", " ").split() if is_list else texts[-1]
        return parse(model, values)

    return Depends(read)
