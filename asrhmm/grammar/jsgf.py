"""The Java Speech Grammar Format 1.0, parsed into expansions. Errors name their line.

Beyond the specification, the header and the grammar's name may be left out, and signs may be
full-width, as a Chinese keyboard types them.
"""

import contextlib
import math
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import lark

from asrhmm.errors import InputError
from asrhmm.text.normalize.spoken import HAN

_SYNTAX = r"""
    start: HEADER? name? (imported | rule)*
    name: "grammar" DOTTED ";"
    imported: "import" RULE ";"
    rule: [PUBLIC] RULE "=" choice ";"
    choice: option ("|" option)*
    option: [WEIGHT] item+
    ?item: WORD -> word
         | QUOTED -> quoted
         | RULE -> reference
         | "(" choice ")"
         | "[" choice "]" -> optional
         | item "*" -> any_number
         | item "+" -> repeated
         | item TAG -> tagged

    HEADER: /#JSGF[^;\n]*;?/i
    PUBLIC: "public"
    DOTTED: /[\w$.-]+/
    RULE: /<[^<>\s]+>/
    WEIGHT: /\/[^\/*\n][^\/\n]*\//
    WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
    QUOTED: /"(\\.|[^"\\\n])*"/
    TAG: /\{(\\.|[^{}\\])*\}/
    %ignore /\s+/
    %ignore /\/\/[^\n]*/
    %ignore /\/\*.*?\*\//s
"""
_BETWEEN_MARKS = re.compile("[^，？！：℃]+")  # those are no syntax, and stay as they were written
# In a word these would be passed over or expected in speech, which would change the rule.
_STRAY_SIGN = re.compile("[【】〔〕〈〉丨│¦]|^#")
_DECLARATION = re.compile(rb"(?i)\s*#JSGF[ \t]+V?[\d.]+[ \t]+([\w.-]+)")
_CHINESE = re.compile(f"(?is)\\s*#JSGF.*?[{HAN}]")


@dataclass(frozen=True, slots=True)
class Terminal:
    text: str
    line: int


@dataclass(frozen=True, slots=True)
class Reference:
    name: str  # perhaps qualified by a grammar's
    line: int


@dataclass(frozen=True, slots=True)
class Series:
    """A sequence. With no items it is <NULL>, which matches without speech."""

    items: tuple["Expansion", ...] = ()


@dataclass(frozen=True, slots=True)
class Alternatives:
    """Any one, at its cost in nats. With no options it is <VOID>, which cannot be said."""

    options: tuple[tuple[float, "Expansion"], ...] = ()


@dataclass(frozen=True, slots=True)
class Repeated:
    """Once or more."""

    item: "Expansion"


@dataclass(frozen=True, slots=True)
class Tagged:
    item: "Expansion"
    tag: str
    line: int


Expansion = Terminal | Reference | Series | Alternatives | Repeated | Tagged


@dataclass
class Document:
    name: str = ""
    rules: dict[str, Expansion] = field(default_factory=dict)
    public: list[str] = field(default_factory=list)
    imports: list[Reference] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)


def declared_encoding(data: bytes) -> str | None:
    """The encoding that the header of a file names, if the file is Chinese text in it.

    Editors leave the header as it is when they save in another encoding. Chinese UTF-8 can pass
    for GBK or Big5, so a file that is valid UTF-8 with Chinese in it overrules its header.
    """
    if declaration := _DECLARATION.match(data):
        for encoding in ("utf-8", declaration[1].decode()):
            with contextlib.suppress(UnicodeError, LookupError):
                if _CHINESE.match(data.decode(encoding)):
                    return encoding
    return None


def parse(text: str, source: str) -> Document:
    """`source` names the text in error messages."""
    text = _BETWEEN_MARKS.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
    reader = _Reader()
    try:
        reader.transform(_parser().parse(text))
    except lark.UnexpectedInput as error:
        raise InputError(f"{source}, line {error.line}: {_explain(error)}") from None
    except lark.exceptions.VisitError as error:
        raise InputError(f"{source}, {error.orig_exc}") from None
    return reader.document


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_SYNTAX, parser="lalr", maybe_placeholders=True)


def _explain(error: Any) -> str:
    if isinstance(error, lark.UnexpectedCharacters):
        return f"unexpected or unclosed {error.char!r}"
    found = "end of file" if error.token.type == "$END" else repr(error.token.value[:20])
    closers = {"RPAR": ")", "RSQB": "]", "SEMICOLON": ";", "EQUAL": "="}
    missing = [sign for name, sign in closers.items() if name in error.accepts]
    return f"unexpected {found}" + (f"; is a {missing[0]!r} missing before it?" if missing else "")


def _line(token: lark.Token) -> int:
    return token.line or 0


def _inside(token: lark.Token) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]).strip()


def _optional(item: Expansion) -> Alternatives:
    return Alternatives(((0.0, item), (0.0, Series())))


@lark.v_args(inline=True)
class _Reader(lark.visitors.Transformer_NonRecursive):
    """A method for each rule of _SYNTAX."""

    def __init__(self) -> None:
        super().__init__()
        self.document = Document()

    def name(self, name: lark.Token) -> None:
        self.document.name = str(name)

    def imported(self, name: lark.Token) -> None:
        if "." not in name:
            raise InputError(f"line {name.line}: import <grammar.rule> or <grammar.*>, not {name}")
        self.document.imports.append(Reference(name[1:-1], _line(name)))

    def rule(self, public: lark.Token | None, name: lark.Token, expansion: Expansion) -> None:
        if name[1:-1] in self.document.rules or name in ("<NULL>", "<VOID>"):
            raise InputError(f"line {name.line}: {name} is already defined")
        self.document.rules[name[1:-1]] = expansion
        if public:
            self.document.public.append(name[1:-1])

    def choice(self, *options: tuple[lark.Token | None, Expansion]) -> Expansion:
        given = [token for token, _ in options if token]
        if not given:
            return Alternatives(tuple((0.0, item) for _, item in options))
        if len(given) < len(options):
            raise InputError(f"line {given[0].line}: weigh every alternative, or none")
        weights = [self._weight(token) for token in given]
        # Weights are relative to the largest, not the sum, so that a long list costs no more.
        heaviest, pairs = max(weights), zip(weights, options, strict=True)
        return Alternatives(tuple((math.log(heaviest / w), item) for w, (_, item) in pairs if w))

    def _weight(self, token: lark.Token) -> float:
        try:
            weight = float(_inside(token).rstrip("fFdD"))  # Java's suffixes
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise InputError(f"line {token.line}: the weight {token} is not a number from 0 up")
        return weight

    def option(self, weight: lark.Token | None, *items: Expansion) -> tuple[Any, Expansion]:
        return weight, items[0] if len(items) == 1 else Series(items)

    def word(self, token: lark.Token) -> Terminal:
        if stray := _STRAY_SIGN.search(token):
            raise InputError(f"line {token.line}: write [ ], < >, | or //, not {stray[0]}")
        return Terminal(str(token), _line(token))

    def quoted(self, token: lark.Token) -> Terminal:
        return Terminal(_inside(token), _line(token))

    def reference(self, name: lark.Token) -> Expansion:
        if name in ("<NULL>", "<VOID>"):
            return Series() if name == "<NULL>" else Alternatives()
        self.document.references.append(Reference(name[1:-1], _line(name)))
        return self.document.references[-1]

    def optional(self, item: Expansion) -> Expansion:
        return _optional(item)

    def any_number(self, item: Expansion) -> Expansion:
        return _optional(Repeated(item))

    def repeated(self, item: Expansion) -> Expansion:
        return Repeated(item)

    def tagged(self, item: Expansion, tag: lark.Token) -> Expansion:
        return Tagged(item, _inside(tag), _line(tag)) if _inside(tag) else item
