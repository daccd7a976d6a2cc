"""The table of R's functions, and R's rules for matching a call's arguments."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from rselect.errors import RselectError, did_you_mean
from rselect.formula.syntax import Node
from rselect.formula.vectors import Vector, numbers_in
from rselect.types import Floats

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Vector])

#: Each takes a Call, then R's arguments as vectors; None stands for NULL or absent.
FUNCTIONS: dict[str, Callable[..., Vector]] = {}
#: The functions whose whole value is frozen at training.
SUMMARIES: set[str] = set()


class Learned(NamedTuple):
    """Something taken from the training rows as a whole, and reused on new ones."""

    #: "levels", "summary", "column", "across rows", or the name of the function that learned it.
    kind: str
    node: Node
    value: Any


#: What a formula has learned, by kind and by the text of the expression.
State = dict[tuple[str, str], Learned]


def learn(state: State, kind: str, node: Node, compute: Callable[[], T]) -> T:
    """The stored value for this expression; computed and stored if there is none yet."""
    key = (kind, node.text)
    if key not in state:
        state[key] = Learned(kind, node, compute())
    return state[key].value


def function(*names: str, summary: bool = False) -> Callable[[F], F]:
    """Enter a function in the table under its R names."""

    def enter(implementation: F) -> F:
        FUNCTIONS.update(dict.fromkeys(names, implementation))
        SUMMARIES.update(names if summary else ())
        return implementation

    return enter


@dataclass(slots=True)
class Call:
    """One use of a function or operator: its place in the formula, and checks on its arguments."""

    node: Node
    state: State
    #: Raises a better error for a column of text, if it was meant to be numbers.
    diagnose: Callable[[Vector], None]

    def reads_rows(self, node: Node) -> bool:
        """Whether an argument has a value for each row, which matters if there is one row."""
        if node.kind == "call" and (
            node.value in SUMMARIES or ("summary", node.text) in self.state
        ):
            return False
        return ("column", node.text) in self.state or any(map(self.reads_rows, node.children))

    def fail(self, problem: str) -> NoReturn:
        """Refuse the call."""
        raise RselectError(f"In {self.node.text[:200]}, {problem}")

    def learn(self, compute: Callable[[], T]) -> T:
        """What this call took from the training rows."""
        return learn(self.state, self.node.value, self.node, compute)

    def numbers(self, vector: Vector) -> Floats:
        """An argument that must be numbers."""
        if vector.has_levels:
            self.diagnose(vector)
            example = f", such as {vector.labels[0]!r}" if vector.levels else ""
            self.fail(f"numbers are needed, not text or a factor{example}. See as.numeric().")
        return numbers_in(vector)

    def column(self, vector: Vector) -> Floats:
        """An argument that must be one column of numbers."""
        self.flat(vector)
        return self.numbers(vector).ravel()

    def present(self, values: Floats) -> Floats:
        """The values that a basis or breaks are learned from: those not missing, all finite."""
        present = values[~np.isnan(values)]
        if not len(present) or np.isinf(present).any():
            self.fail("some values are infinite, or all are missing.")
        return present

    def flat(self, vector: Vector) -> Vector:
        """An argument that must be one column."""
        if vector.data.ndim == 1:
            return vector
        if vector.data.shape[1] != 1:
            self.fail("one column is needed, not a matrix.")
        return Vector(vector.kind, vector.data[:, 0])

    def number(self, vector: Vector | None, name: str, default: float = np.nan) -> float:
        """An argument that must be one finite number."""
        if vector is None:
            return default
        if vector.has_levels or vector.data.size != 1 or not np.isfinite(vector.data).all():
            self.fail(f"{name} must be one number.")
        return float(numbers_in(vector).item())

    def whole(self, vector: Vector | None, name: str, default: int, low: int, high: int) -> int:
        """An argument that must be one whole number in a range."""
        value = self.number(vector, name, default)
        if not (low <= value <= high and value == int(value)):
            self.fail(f"{name} must be a whole number from {low:,} to {high:,}.")
        return int(value)

    def flag(self, vector: Vector | None, name: str, default: bool = False) -> bool:
        """An argument that must be TRUE or FALSE."""
        if vector is not None and (vector.has_levels or vector.data.tolist() not in ([0], [1])):
            self.fail(f"{name} must be TRUE or FALSE.")
        return default if vector is None else bool(vector.data[0])

    def words(self, vector: Vector, name: str) -> list[str]:
        """An argument that must be text, none of it missing."""
        if not vector.has_levels or vector.missing.any() or not len(vector):
            self.fail(f"{name} must be text in quotes.")
        labels = vector.labels
        return [labels[code] for code in vector.data]

    def aligned(self, *arrays: Any) -> Sequence[Any]:
        """Arrays made ready to broadcast row by row. Only single values are recycled."""
        if len(lengths := {len(array) for array in arrays} - {1}) > 1:
            self.fail(
                f"vectors of {min(lengths):,} and {max(lengths):,} values meet. To test for any of "
                "several values, write x %in% c(...)."
            )
        widths = {array.shape[1] for array in arrays if array.ndim == 2}
        if len(widths) > 1:
            self.fail("matrices of different widths meet.")
        return [a[:, None] if a.ndim == 1 else a for a in arrays] if widths else arrays


class Signature(NamedTuple):
    """A function's arguments, as R spells them."""

    positional: list[str]
    known: list[str]
    required: list[str]
    has_dots: bool


@functools.cache
def _signature(implementation: Callable[..., Vector]) -> Signature:
    parameters = list(inspect.signature(implementation).parameters.values())[1:]
    named = {
        p.name.rstrip("_").replace("_", "."): p for p in parameters if p.kind != p.VAR_POSITIONAL
    }
    return Signature(
        [name for name, p in named.items() if p.kind == p.POSITIONAL_OR_KEYWORD],
        list(named),
        [name for name, p in named.items() if p.default is p.empty],
        len(named) < len(parameters),
    )


def invoke(call: Call, arguments: list[Vector | None]) -> Vector:
    """Call one of R's functions: keywords first, by any unique start, then the rest in order."""
    name = call.node.value
    implementation = FUNCTIONS[name]
    positional, known, required, has_dots = _signature(implementation)
    bound: dict[str, Vector | None] = {}
    rest = []
    for keyword, argument in zip(call.node.keywords, arguments, strict=True):
        if not keyword or (has_dots and not known):
            rest.append(argument)
            continue
        spelt = keyword.lower().replace("_", ".")
        matches = [spelt] if spelt in known else [k for k in known if k.startswith(spelt)]
        if len(matches) != 1:
            takes = f" It takes {', '.join(known)}." if known else ""
            call.fail(f"{name}() has no argument {keyword!r}.{did_you_mean(keyword, known)}{takes}")
        if matches[0] in bound:
            call.fail(f"{keyword} is given twice.")
        bound[matches[0]] = argument
    for parameter in positional:
        if rest and parameter not in bound:
            bound[parameter] = rest.pop(0)
    if rest and not has_dots:
        call.fail(f"{name}() has too many arguments. It takes {', '.join(known)}.")
    for parameter in required:
        if bound.get(parameter) is None:
            call.fail(f"{name}() needs its argument {parameter}.")
    leading = [bound.pop(parameter, None) for parameter in positional]
    dots = [argument for argument in rest if argument is not None]
    if has_dots and not positional and not dots:
        call.fail(f"{name}() needs an argument.")
    return implementation(
        call, *leading, *dots, **{k.replace(".", "_"): v for k, v in bound.items()}
    )
