"""JSON as objects with attributes, made only when it is first looked at."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from . import _core

_CLASSES: dict[str, type[Record]] = {}


def html_table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the heading."""
    from html import escape

    def line(cells: Sequence[object], tag: str) -> str:
        return (
            "<tr>" + "".join(f"<{tag}>{escape('' if cell is None else str(cell))}</{tag}>" for cell in cells) + "</tr>"
        )

    return "<table>" + line(rows[0], "th") + "".join(line(row, "td") for row in rows[1:]) + "</table>"


def _typed(value: Any, annotation: str) -> Any:
    """A subclass's annotations say which class an object gets, and which lists are dimensions."""
    if isinstance(value, list):
        return tuple(value) if annotation.startswith("Dim3") else [_typed(item, annotation) for item in value]
    named = _CLASSES.get(annotation.removeprefix("list[").partition(" ")[0].rstrip("]"))
    return named(value) if named and isinstance(value, dict) else value


class Record:
    """A JSON object, with its keys as attributes."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._given = fields

    def __init_subclass__(cls) -> None:
        _CLASSES[cls.__name__] = cls

    def _fields(self) -> dict[str, Any]:
        return self._given

    def to_dict(self) -> dict[str, Any]:
        """As the command's JSON has it."""
        from copy import deepcopy

        return deepcopy(self._fields())

    if not TYPE_CHECKING:  # or a checker would accept any attribute

        def __getattr__(self, key: str) -> Any:
            if key.startswith("_") or key not in self._fields():
                raise AttributeError(f"{type(self).__name__} has no attribute {key!r}")
            stated = (getattr(base, "__annotations__", {}).get(key) for base in type(self).__mro__)
            value = self.__dict__[key] = _typed(self._fields()[key], next(filter(None, stated), ""))
            return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields()})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields() == other._fields()

    def __repr__(self) -> str:
        stated = (key for key, value in self._fields().items() if value not in (None, []))
        return f"{type(self).__name__}({', '.join(f'{key}={getattr(self, key)!r}' for key in stated)})"


class Result(Record):
    """An answer. For one GPU its attributes are that GPU's; for several, `results` lists them."""

    _table: tuple[str, ...] = ()  # for a notebook, where there is no chart: a list's key, then its columns

    def __init__(self, answer: _core.Answer) -> None:
        self._answer = answer

    def _fields(self) -> dict[str, Any]:
        if "_given" not in self.__dict__:
            import json

            document = json.loads(self._answer.json())
            results = document.get("results", ())
            self._given = results[0] if len(results) == 1 else document
        return self._given

    @property
    def ok(self) -> bool:
        """False where the command exits with 1."""
        return self._answer.ok

    def __repr__(self) -> str:
        return self._answer.text().decode(errors="replace").rstrip()

    def _repr_html_(self) -> str | None:
        from html import escape

        if self._table and self._table[0] not in self._fields():
            return None
        if not self._table:  # in a frame, so that the page's style stays its own
            page = escape(self._answer.html().decode())
            return f'<iframe srcdoc="{page}" sandbox style="width: 100%; height: 36em; border: 0"></iframe>'
        key, *columns = self._table
        rows = [[row.get(column) for column in columns] for row in self._fields()[key][:100]]
        return f"<p>{escape(repr(self).splitlines()[0])}</p>" + html_table([columns, *rows])
