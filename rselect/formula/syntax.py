"""The tree of an R expression, and R's way of writing it back as text."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

#: R's words that are not names, with the value of those that are constants.
CONSTANTS = {
    "TRUE": True,
    "FALSE": False,
    "NULL": None,
    "Inf": math.inf,
    "NaN": math.nan,
    "NA": math.nan,
    "NA_real_": math.nan,
    "NA_integer_": math.nan,
    "NA_character_": math.nan,
}
KEYWORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "..."}

NAME = r"(?:[^\W\d_]|\.(?![0-9]))[\w.\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e]*"
IS_NAME = re.compile(NAME).fullmatch
ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
UNSPACED = {"^", ":", "/", "%%", "%/%"}


@dataclass(frozen=True, slots=True)
class Node:
    """One expression. Two are equal if R would print them alike.

    ========  =====================  ==========================
    kind      value                  children
    ========  =====================  ==========================
    name      the name
    constant  number, text or bool
    dot
    blank                            (the gap in ``m[, 1]``)
    group                            what the parentheses hold
    unary     the operator           the operand
    chain     the operators between  the operands, from left
    call      the function's name    the arguments
    ========  =====================  ==========================

    A chain holds ``a + b - c`` flat, so that a formula of 20,000 terms is not 20,000 deep.
    """

    kind: str
    text: str
    value: Any = field(default=None, compare=False)
    children: tuple["Node", ...] = field(default=(), compare=False)
    #: For each argument of a call, its keyword or "".
    keywords: tuple[str, ...] = field(default=(), compare=False)
    depth: int = field(default=0, compare=False)

    def names(self) -> Iterator[str]:
        """The variables that the expression mentions."""
        if self.kind == "name":
            yield self.value
        for child in self.children:
            yield from child.names()

    def functions(self) -> Iterator[str]:
        """The functions that the expression calls."""
        if self.kind == "call":
            yield self.value
        for child in self.children:
            yield from child.functions()

    def calls(self, function: str) -> bool:
        """Whether this is a call of that function."""
        return self.kind == "call" and self.value == function


def name_node(name: str) -> Node:
    """The expression that is just this name."""
    return Node("name", quote_name(name), name)


def branch(
    kind: str, text: str, value: Any, children: list[Node], keywords: tuple[str, ...] = ()
) -> Node:
    """A node with children."""
    depth = 1 + max((child.depth for child in children), default=0)
    return Node(kind, text, value, tuple(children), keywords, depth)


def chain_node(operators: list[str], operands: list[Node]) -> Node:
    """Operands joined by binary operators of one precedence."""
    pieces = [operands[0].text]
    for operator, operand in zip(operators, operands[1:], strict=True):
        pieces += [operator if operator in UNSPACED else f" {operator} ", operand.text]
    return branch("chain", "".join(pieces), tuple(operators), operands)


def write_arguments(arguments: list[Node], keywords: list[str]) -> str:
    """The text between a call's parentheses."""
    return ", ".join(
        f"{quote_name(keyword)} = {argument.text}" if keyword else argument.text
        for keyword, argument in zip(keywords, arguments, strict=True)
    )


def quote_name(name: str) -> str:
    """A column's name as a formula must spell it: in backticks, unless R needs none."""
    if IS_NAME(name) and name not in CONSTANTS and name not in KEYWORDS and name != ".":
        return name
    return quote(name, "`")


def quote(text: str, mark: str = '"') -> str:
    """Text between quotation marks, escaped as R does."""
    return mark + text.translate(str.maketrans({**ESCAPES, mark: "\\" + mark})) + mark


def write_number(value: float) -> str:
    """A number as R prints it: 15 digits at most, in the shorter of the two notations."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    mantissa, exponent = f"{value + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    digits = sum(character.isdigit() for character in mantissa)
    scientific = f"{mantissa}e{exponent}"
    fixed = f"{value + 0.0:.{max(0, digits - 1 - int(exponent))}f}"
    return fixed if len(fixed) <= len(scientific) else scientific
