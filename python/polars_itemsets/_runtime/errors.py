"""Errors whose messages name options, in a form that each interface spells in its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from string import Formatter
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """An option that a message names, with the value that it advises, if any."""

    name: str
    value: str | int | float | bool | None = None

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"`{self.name}={self.value!r}`"


class Message:
    """Text with options in it. Users' own text comes as a value, so it is never taken for one.

    A named field of `template` is an option, and a numbered one is a value, which may be an
    `Option` or a `Message` itself.

    >>> print(Message("{id} is {0!r}; try {1}", "`x`", Option("layout", "long")))
    `id` is '`x`'; try `layout='long'`
    """

    def __init__(self, template: str, *values: object) -> None:
        self.values = values
        self.parts: list[str | Option] = []
        formatter = Formatter()
        for text, field, spec, conversion in formatter.parse(template):
            self.parts.append(text)
            if field is None:
                continue
            value = values[int(field)] if field.isdecimal() else Option(field)
            if isinstance(value, Message):
                self.parts += value.parts
            elif isinstance(value, Option):
                self.parts.append(value)
            else:
                self.parts.append(format(formatter.convert_field(value, conversion), spec or ""))

    def renamed(self, old: str, new: str) -> "Message":
        """With the option `new` wherever this names `old`."""
        parts = [Option(new) if part == Option(old) else part for part in self.parts]
        return Message("".join(f"{{{at}}}" for at in range(len(parts))), *parts)

    def spelled(self, spell: Callable[[Option], str]) -> str:
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.parts)

    def __str__(self) -> str:
        return self.spelled(str)


class ExplainedError(Exception):
    """An error with a `Message`, whose arguments it takes."""

    def __init__(self, template: str, *values: object) -> None:
        self.message = Message(template, *values)
        super().__init__(str(self.message))

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return type(self), ("{0}", self.message)


class OptionError(ExplainedError, ValueError):
    """An option has a wrong value, or the options do not settle what to do."""


class OptionTypeError(ExplainedError, TypeError):
    """An option has the wrong type, is not taken, or is missing."""


class DataError(ExplainedError, ValueError):
    """The data is at fault."""


class FolderTakenError(ExplainedError, FileExistsError):
    """The folder holds other files, or the result of other data or options."""


class ResultTooLargeError(ExplainedError, MemoryError):
    """The result would pass `memory_limit`. The memory that it took has been given back.

    Its message is its `cause` and then its `advice`, which an interface may replace with its own.
    """

    __module__ = "polars_itemsets"

    def __init__(self, template: str, *values: object, advice: Message | None = None) -> None:
        self.cause, self.advice = Message(template, *values), advice
        super().__init__("{0}" if advice is None else "{0}. {1}", self.cause, advice)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return partial(type(self), advice=self.advice), ("{0}", self.cause)
