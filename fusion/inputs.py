"""What every door's input has in common: camelCase names, no unknown fields, and errors as sentences."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from fusion.errors import BadInput
from fusion.text import camel, one_line

MOST_FIELDS = 10_000

_PLAINER = {
    "missing": "is required",
    **dict.fromkeys(("extra_forbidden", "unexpected_keyword_argument"), "is not a known field"),
}


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


Words = Annotated[str, AfterValidator(_has_words)]


class Input(BaseModel):
    model_config = ConfigDict(
        alias_generator=camel, validate_by_name=True, extra="forbid", defer_build=True, str_max_length=500_000
    )

    @classmethod
    def parse(cls, data: Any) -> Self:
        if isinstance(data, dict) and len(data) > MOST_FIELDS:  # Each unknown one would get an error of its own.
            raise BadInput(f"The input has more than {MOST_FIELDS:,} fields, which is the limit.")
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise BadInput(explain(error)) from None


class Query(Input):
    """An address's query. Other names are passed over. A blank value is no value, but a bare flag is true."""

    model_config = ConfigDict(extra="ignore")

    @classmethod
    def parse(cls, data: Any) -> Self:
        flags = {camel(name) for name, field in cls.model_fields.items() if field.annotation is bool}
        return super().parse({name: value or True for name, value in data.items() if value or name in flags})


def explain(error: ValidationError, subject: str = "") -> str:
    """The first few problems, each with the field it concerns. Values are never echoed: they may be keys."""
    sentences = []
    for problem in error.errors(include_input=False)[:3]:
        place = one_line(".".join(str(part) for part in (subject, *problem["loc"]) if part != ""))
        message = problem["msg"].removeprefix("Value error, ")
        message = _PLAINER.get(problem["type"], message)
        if problem["type"] == "predicate_failed":  # Predicates are named for what they demand.
            message = "must be a value that" + message.split("'")[1].replace("_", " ")
        sentences.append(f"{place or 'The input'}{': ' if message[0].isupper() else ' '}{message.rstrip('.')}.")
    return " ".join(sentences)
