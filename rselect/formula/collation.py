"""The order in which R sorts text under an English locale, whatever this machine's locale is.

It follows the Unicode Collation Algorithm: compare base characters (spaces, punctuation,
symbols, digits, letters), then accents, then case, lower first.
"""

import functools
import unicodedata

MARKS = (
    "\t\n\v\f\r _-\u2010\u2012\u2013\u2014,;:!\u00a1?\u00bf.\u00b7'\u2018\u2019\"\u201c\u201d"
    "\u00ab\u00bb()[]{}\u00a7\u00b6@*/\\&#%\u2030`^\u00b0\u00a9\u00ae+\u00b1\u00f7\u00d7<=>\u00ac|~"
    "\u2212\u221e\u2248\u2264\u2265\u00a4\u00a2$\u00a3\u00a5\u20ac"
)
#: Acute, grave, breve, circumflex, caron, ring, diaeresis, double acute, tilde, dot, stroke,
#: cedilla, ogonek, macron.
ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
#: Letters that Unicode does not take apart, though it sorts them as if it did.
COMPOUNDS = str.maketrans(
    {
        "ß": "s\u036fs",
        "æ": "a\u036fe",
        "œ": "o\u036fe",
        "ø": "o\u0338",
        "ł": "l\u0338",
        "đ": "d\u0338",
        "ð": "d\u036f",
    }
)


@functools.lru_cache(maxsize=4096)
def _weights(character: str) -> tuple[str, str, str]:
    """What a character adds to each of the three comparisons."""
    base = accents = case = ""
    for piece in unicodedata.normalize("NFKD", character.lower()).translate(COMPOUNDS):
        category = unicodedata.category(piece)
        if piece in MARKS:
            base += "1" + chr(2 * MARKS.index(piece))
        elif unicodedata.combining(piece):
            accents += chr(2 + ACCENTS.index(piece)) if piece in ACCENTS else piece
            continue
        elif category[0] != "C":
            base += {"N": "3", "L": "4", "M": "4"}.get(category[0], "2") + piece
        accents += "\1"
        case += "1" if character.isupper() else "0"
    return base, accents, case


@functools.lru_cache(maxsize=4096)
def sort_key(text: str) -> tuple[str, ...]:
    """A key that sorts text as R does."""
    return (*map("".join, zip(*map(_weights, text), strict=True)), text)
