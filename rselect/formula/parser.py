"""R's expression syntax, read by precedence climbing. Nothing here is evaluated."""

import functools
import re
from typing import NamedTuple, NoReturn

from rselect.errors import RselectError
from rselect.formula import syntax
from rselect.formula.syntax import Node

MAX_DEPTH = 50
MAX_LENGTH = 5_000_000

TOKEN = re.compile(
    rf"""\s*(?:\#[^\n]*\s*)*+(?:
      (?P<number>0[xX][0-9a-fA-F]{{1,16}}L?|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    | (?P<name>{syntax.NAME}|_[\w.]*)
    | (?P<quoted>`(?:[^`\\]|\\.)*+`)
    | (?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    | (?P<mark>%[^%\s]*%|\*\*|::|//|<-|[<>=!]=|&&|\|\||.)
    | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
UNESCAPED = {"n": "\n", "t": "\t", "r": "\r", **{mark: mark for mark in "\\'\"` "}}

# How tightly each operator binds, from R's ?Syntax.
NOT, COMPARISON, SPECIAL, SIGN, POWER = 3, 4, 7, 9, 10
BINDING = {
    **dict.fromkeys(["|", "||"], 1),
    **dict.fromkeys(["&", "&&"], 2),
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], COMPARISON),
    **dict.fromkeys(["+", "-"], 5),
    **dict.fromkeys(["*", "/"], 6),
    **dict.fromkeys(["%%", "%/%", "%in%"], SPECIAL),
    ":": 8,
    "^": POWER,
}
PACKAGES = {"base", "stats", "splines"}

#: What to say about a token that R does not allow where it stands.
ADVICE = {
    "and": "R writes & for 'and'.",
    "or": "R writes | for 'or'.",
    "in": "R writes x %in% c(...).",
    "if": "R writes ifelse(test, yes, no).",
    "%": "R writes %% for the remainder. A name with % in it goes in backticks.",
    "//": "R writes %/% for whole division.",
    "=": "A formula is written y ~ x, and a comparison x == 1.",
    "<-": "To compare with a negative number, leave a space: x < -1.",
    "$": "Name the column alone, as x rather than d$x.",
    "[": "R writes a list as c(1, 2, 3).",
    "{": "R writes arithmetic in a formula as I(...).",
    "~": "A formula has one ~. R writes ! for 'not'.",
    ",": "Terms are joined by +.",
    **dict.fromkeys("`'\"", "This quotation mark is never closed."),
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "Type a straight quotation mark."),
    **dict.fromkeys("\u02dc\u223c\uff5e", "Type a plain ~ in place of this look-alike."),
    **dict.fromkeys("\u2212\u2013\u2014", "Type a plain - in place of this look-alike."),
}
BACKTICKS = "Join terms with +. A name with spaces or symbols goes in backticks: `lot size`."


class Token(NamedTuple):
    """A word or mark of the formula, and where it starts."""

    kind: str
    text: str
    start: int


class Formula(NamedTuple):
    """The two sides of a formula; the left may be absent."""

    left: Node | None
    right: Node


def parse_formula(text: object) -> Formula:
    """Read ``y ~ x`` or ``~ x``."""
    if not isinstance(text, str):
        raise RselectError(f"A formula is a string such as 'y ~ x', not {type(text).__name__}.")
    return _parse_short(text) if len(text) < 2000 else Parser(text).formula()


@functools.lru_cache(maxsize=256)
def _parse_short(text: str) -> Formula:
    return Parser(text).formula()


class Parser:
    """Reads one formula, from left to right."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_LENGTH:
            raise RselectError(f"A formula may have {MAX_LENGTH:,} characters at most. Use '.'.")
        self.source = source
        self.matches = TOKEN.finditer(source)
        self.depth = 0
        self.token = Token("", "", 0)
        self.take()

    def take(self) -> Token:
        """Move on, and return the token that was current."""
        taken = self.token
        if taken.kind != "end":
            match = next(self.matches)
            kind = str(match.lastgroup)
            text = "^" if match[kind] == "**" else match[kind]
            self.token = Token(kind, text, match.start(kind))
        return taken

    def fail(self, token: Token, advice: str = "", problem: str = "") -> NoReturn:
        """Raise an error that shows the place."""
        if not problem:
            found = "end" if token.kind == "end" else repr(token.text[:40])
            problem = f"unexpected {found}"
            advice = ADVICE.get(token.text, advice)
        first = max(0, token.start - 50)
        line = re.sub(r"\s", " ", self.source[first : token.start + 30])
        raise RselectError(
            f"Cannot read the formula: {problem} at character {token.start + 1}. {advice}\n"
            f"    {line}\n    {' ' * (token.start - first)}^"
        )

    def expect(self, mark: str) -> None:
        """Take this closing mark."""
        if self.token.text != mark:
            unclosed = self.token.kind == "end"
            self.fail(self.token, f"A closing {mark} is missing." if unclosed else BACKTICKS)
        self.take()

    def formula(self) -> Formula:
        """The whole text."""
        left = None if self.token.text == "~" else self.expression()
        if self.token.kind == "end":
            self.fail(self.token, "A formula needs a ~, as in 'y ~ x'.")
        self.expect("~")
        right = self.expression()
        if self.token.kind != "end":
            self.fail(self.token, "Nothing opens it." if self.token.text == ")" else BACKTICKS)
        return Formula(left, right)

    def expression(self, looser: int = 0) -> Node:
        """The longest expression whose operators all bind more tightly than ``looser``."""
        self.depth += 1
        self.limit(self.depth)
        node = self.operand()
        while (binding := BINDING.get(self.token.text, 0)) > looser:
            operators: list[str] = []
            operands = [node]
            while BINDING.get(self.token.text) == binding:
                if operators and binding == COMPARISON:
                    self.fail(self.token, "R writes a < x & x < b.")
                operators.append(self.take().text)
                operands.append(self.expression(binding - 1 if binding == POWER else binding))
            node = syntax.chain_node(operators, operands)
        self.limit(node.depth)
        self.depth -= 1
        return node

    def limit(self, depth: int) -> None:
        """Refuse nesting that would exhaust the stack."""
        if depth > MAX_DEPTH:
            problem = f"it is nested more than {MAX_DEPTH} deep"
            self.fail(self.token, "Compute that part as a column of the data.", problem)

    def operand(self) -> Node:
        """What an operator can stand beside."""
        token = self.take()
        if token.text in ("-", "+", "!"):
            inner = self.expression(NOT if token.text == "!" else SIGN)
            return syntax.branch("unary", token.text + inner.text, token.text, [inner])
        node = self.atom(token)
        while self.token.text == "[":
            self.take()
            places, keywords = self.arguments("]")
            text = f"{node.text}[{syntax.write_arguments(places, keywords)}]"
            node = syntax.branch("call", text, "[", [node, *places], ("", *keywords))
            self.limit(node.depth)
        return node

    def atom(self, token: Token) -> Node:
        """A constant, a name, a call or an expression in parentheses."""
        if token.text == "(":
            inner = self.expression()
            self.expect(")")
            return syntax.branch("group", f"({inner.text})", None, [inner])
        if token.kind == "number":
            digits = token.text.removesuffix("L")
            value = float.fromhex(digits) if digits[:2].lower() == "0x" else float(digits)
            whole = token.text.endswith("L") and value.is_integer()
            return Node("constant", f"{value:.0f}" if whole else syntax.write_number(value), value)
        if token.kind == "text":
            text = self.unquote(token)
            return Node("constant", syntax.quote(text), text)
        if token.text in syntax.CONSTANTS:
            return Node("constant", token.text.partition("_")[0], syntax.CONSTANTS[token.text])
        if token.text == ".":
            return Node("dot", ".")
        if token.kind not in ("name", "quoted"):
            self.fail(token, "A name or a number must come here.")
        name = token.text if token.kind == "name" else self.unquote(token)
        if self.token.text in ("(", "::"):
            return self.call(token, name)
        if name == "not" and self.token.kind == "name":
            self.fail(token, "R writes ! for 'not'.")
        return syntax.name_node(name)

    def call(self, token: Token, name: str) -> Node:
        """The rest of a call, after the name of its function or package."""
        spelling = syntax.quote_name(name)
        if self.token.text == "::":
            self.take()
            if name not in PACKAGES or self.token.kind != "name":
                self.fail(token, "Only base::, stats:: and splines:: functions are known.")
            name = self.take().text
            spelling += "::" + name
        if self.token.text != "(":
            self.fail(self.token, "The function's arguments must come here.")
        self.take()
        arguments, keywords = self.arguments(")")
        text = f"{spelling}({syntax.write_arguments(arguments, keywords)})"
        return syntax.branch("call", text, name, arguments, tuple(keywords))

    def arguments(self, closing: str) -> tuple[list[Node], list[str]]:
        """The arguments up to the closing mark, and their keywords."""
        arguments: list[Node] = []
        keywords: list[str] = []
        while arguments or self.token.text != closing:
            blank = closing == "]" and self.token.text in (",", "]")
            argument, keyword = Node("blank", "") if blank else self.expression(), ""
            if self.token.text == "=" and isinstance(argument.value, str) and not argument.depth:
                self.take()
                argument, keyword = self.expression(), argument.value
            arguments.append(argument)
            keywords.append(keyword)
            if self.token.text != ",":
                break
            self.take()
        self.expect(closing)
        return arguments, keywords

    def unquote(self, token: Token) -> str:
        """The text that a quoted token stands for."""

        def unescape(match: re.Match[str]) -> str:
            if len(match[1]) > 1:
                return chr(int(match[1][1:], 16))
            if match[1] not in UNESCAPED:
                self.fail(token, "Double the backslash.", f"unknown escape {match[0]}")
            return UNESCAPED[match[1]]

        return ESCAPE.sub(unescape, token.text[1:-1])
