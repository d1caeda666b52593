"""The base of all settings, and the kinds of number that they hold."""

import inspect
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from optexp.support.errors import BadInput, not_among


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"needs a number, not {str(value).lower()}")
    return value


def _doubled(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def worded(choices: str) -> WrapValidator:
    """One message for a setting that may be a word or a number, where pydantic would give one for each."""

    def check(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(f"should be {choices}, not {value!r}") from None

    return WrapValidator(check)


Integer = Annotated[int, BeforeValidator(_not_a_flag)]
Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[Integer, Field(ge=1)]
Seed = Annotated[Integer, Field(ge=0, lt=2**31)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
ProperShare = Annotated[Share, Field(lt=1)]
Pair = Annotated[tuple[Count, Count], BeforeValidator(_doubled)]


class Settings(BaseModel):
    """Immutable, checked settings that refuse a name they do not know."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid", use_attribute_docstrings=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """List each setting's meaning in the class's docstring, where `help()` finds it."""
        meanings = [f"    {name}: {meaning}" for name, meaning in cls.meanings().items() if meaning]
        if meanings:
            cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", "Attributes:", *meanings])

    @classmethod
    def meanings(cls) -> dict[str, str]:
        """What the docstring under each setting says."""
        return {name: " ".join((field.description or "").split()) for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, values: Any) -> Any:
        for name in values if isinstance(values, dict) else ():
            if name not in cls.model_fields:
                raise not_among("setting", str(name), cls.model_fields)
        return values

    @classmethod
    def checked(cls, values: Any) -> Self:
        """Validate, with each fault on a line that starts with its dotted key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise BadInput("\n".join(dict.fromkeys(map(_describe, error.errors())))) from None

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        fields = type(self).model_fields
        return {name: value for name, value in self if value != fields[name].default}

    def replace(self, **changes: Any) -> Self:
        """A checked copy with these changes."""
        return self.checked(dict(self) | changes)


def _describe(fault: Any) -> str:
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        cause = "is required"
    else:
        cause = f"{fault['msg'].replace('Input should', 'should')}, not {fault['input']!r}"
    return f"{key}: {cause}" if key else cause
