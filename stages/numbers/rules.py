"""The ways of saying a number, and how each is written."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from .clause import Clause
from .grammar import NEVER, Grammar

_DAY = r"(?:[1-9]|[12]\d|3[01])"
_YEARS = range(1001, 2100)
_DECADES = "tens twenties thirties forties fifties sixties seventies eighties nineties".split()  # noqa: SIM905


class Style(NamedTuple):
    words_below: int = 10  # in prose
    signs: bool = True  # for money and percentages


class Found(NamedTuple):
    """A pattern's match, from the clause's token `start` up to `end`."""

    match: re.Match[str]
    clause: Clause
    start: int
    end: int
    style: Style

    @property
    def alone(self) -> bool:
        """Whether the segment holds nothing else, not even a mark, and so is no prose."""
        return self.clause.whole and self.start == 0 and self.end == len(self.clause.tokens)

    @property
    def is_article(self) -> bool:
        """Whether it opens with a "one" that also means "a"."""
        first = self.clause.tokens[self.start]
        return first.symbol == "#1" and first.last in self.clause.grammar.indefinite.split()

    def get(self, group: str) -> str:
        return self.match.groupdict().get(group) or ""

    def follows(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, self.clause.symbol(self.start - 1)))

    def precedes(self, pattern: str, last: bool = False) -> bool:
        """Whether this comes next; with `last`, as the end of the clause but for a rate such as "per hour"."""
        ending = r"(?:(?:per|par|por|pro) \S+ )?(?:carrés? |cubes? |cuadrados? |cúbicos? )?$" if last else ""
        return bool(re.compile(f"(?:{pattern}) {ending}").match(self.clause.text, self.match.end() + 1))


# It gives the written form; or "" to keep the words as they are; or None to let later rules try.
Writer = Callable[[Found, Grammar], str | None]


@cache
def rules(grammar: Grammar) -> list[tuple[re.Pattern[str], Writer]]:
    """Patterns with their writers, in the order in which they are tried."""
    return [(re.compile(f"(?:{pattern})(?= )"), writer) for pattern, writer in _rules(grammar)]


def _rules(g: Grammar) -> Iterator[tuple[str, Writer]]:
    digit = rf"(?:(?:{'|'.join(g.repeats) or NEVER}) )?(?:#\d|{g.zero})(?= )"
    month = g.months.replace(" ", "|") or NEVER
    yield from ((pattern, _clock) for pattern in g.clocks)
    yield from ((pattern, _doubtful_clock) for pattern in g.doubtful_clocks)
    group = rf"(?:#\d{{2,3}}|{digit})(?: (?:#\d\d|{digit})){{0,2}}"
    yield rf"{group}(?: dot {group}){{2,3}}", _address
    yield rf"{g.plus} (?P<country>#\d\d?) (?P<digits>{digit}(?: {digit}){{5,30}})", _digit_string
    yield rf"(?P<digits>{digit}(?: {digit}){{1,99}})", _digit_string
    if g.code == "en":
        yield "q (?P<quarter>#[1-4])", lambda found, _: f"q{found.get('quarter')[1:]}"
        yield rf"(?P<century>#(?:1\d|20)) (?P<decade>{'|'.join(_DECADES)}|hundreds)", _decade
        yield rf"(?P<month>{month}) (?:the )?(?P<day>[#@]{_DAY})(?! #\d\d (?!#\d\d ))", _date
    if g.paired_years:
        yield rf"#(?:1\d|2[01]) (?:#[1-9]\d|(?:{g.zero}|#0) #[1-9])", _year
    yield rf"(?P<day>[#@]{_DAY})(?= (?:{g.before_month} )?(?:{month}) )", _day
    whole = rf"(?:(?P<whole>#\d+) (?:{g.conjunction} )?)?"
    yield rf"(?P<minus>(?:{g.minus}) )?{whole}(?:(?P<above>#\d+|{g.article or NEVER}) )?(?P<below>[/@]\d+)", _fraction
    yield _amount_pattern(g), _amount
    yield r"(?P<whole>#\d+)", _amount  # where the words after it turned out to be no part of it
    yield r"@\d+", _ordinal


def _amount_pattern(g: Grammar) -> str:
    scale = "|".join(g.fold(w) for table in (g.scales, g.plural_scales) for v in table.values() for w in v.split())
    digit = rf"(?:#\d|{g.zero})(?= )"
    # English reads decimals digit by digit; the others also in groups.
    decimals = rf"#\d\d|{digit}(?: {digit})*" if g.code == "en" else r"#\d{1,3}(?= )(?: #\d{1,3}(?= ))*"
    hundreds = rf"#[1-9] #[2-9]\d(?= (?:$|(?:{scale}|{g.point}|dollars|euros|b ?c|a d) ))|" if g.code == "en" else ""
    unnamed = rf"(?= $)|(?<=#\d\d)(?= (?:{g.after_cents}) )"
    cents = rf" (?:(?:{g.before_cents}) )?(?P<cents>#\d\d?)(?: (?:{g.cents})|{unnamed})"
    return (
        rf"(?P<minus>(?:{g.minus}) )?(?:(?P<whole>{hundreds}#\d+|(?:{g.zero})(?= (?:{g.point}) ))|(?=(?:{g.point}) ))"
        rf"(?: ?(?P<point>{g.point}) (?P<decimals>{decimals})| (?P<half>{g.and_a_half}))?(?: (?P<scale>{scale}))?"
        rf"(?: (?P<percent>{g.percent})| (?P<currency>{g.money})"
        rf"(?(decimals)|(?(scale)|(?:{cents})?))| (?P<cent>{g.cents}))?"
    )


def _digits(symbols: str, g: Grammar) -> str:
    digits, times = "", 1
    for symbol in symbols.split():
        if symbol in g.repeats:
            times = g.repeats[symbol]
        else:
            digits, times = digits + times * (symbol[1:] if symbol[0] == "#" else "0"), 1
    return digits


def _clock(found: Found, g: Grammar) -> str | None:
    if found.precedes(g.counted):
        return None
    hour, minute, before, half, second = (
        g.clock_words[said] if (said := found.get(name)) in g.clock_words else int(_digits(said, g) or 0)
        for name in ("h", "m", "to", "half", "s")
    )
    period = found.get("period")[:1]
    if found.get("late") and hour < 12:
        hour += 12
    if (minute := minute - before - half) < 0:
        period = {"a": "p", "p": "a"}.get(period, "") if hour == 12 else period
        hour, minute = {0: 23, 1: 12 if g.code != "fr" else 0}.get(hour, hour - 1), minute + 60
    named = found.get("named")
    time = str(hour) if named and not (minute or second) else g.write_clock(hour, minute)
    article = found.get("article") and ("la" if hour == 1 else "las")
    return " ".join(filter(None, (article, time + f":{second:02}" * bool(second), period and f"{period}.m.", named)))


def _doubtful_clock(found: Found, g: Grammar) -> str | None:
    opens = found.start == 0 and found.precedes(r"[a-z] [a-z] t|gmt|utc|[ecmp][sde]t|in the \w+")  # a time zone
    return _clock(found, g) if found.alone or opens or found.follows(g.before_clock) else None


def _address(found: Found, g: Grammar) -> str:
    return ".".join(_digits(group, g) for group in found.match[0].split(" dot "))


def _digit_string(found: Found, g: Grammar) -> str | None:
    said = found.get("digits")
    digits = _digits(said, g)
    if country := found.get("country"):
        return f"+{country[1:]} {digits}"
    if digits in "0123456789" and digits.endswith("9") and found.precedes("#10"):
        return ""  # someone is counting
    if said.startswith("#0") and found.precedes(r"#\d+"):
        return digits
    shortest = 5 if re.match(f"(?:{g.zero}) ", said) else 3  # "oh" is a word too
    return digits if len(digits) >= shortest and not found.precedes(g.point) else None


def _decade(found: Found, g: Grammar) -> str:
    decade = found.get("decade")
    return f"{found.get('century')[1:]}{_DECADES.index(decade) + 1 if decade in _DECADES else 0}0s"


def _year(found: Found, g: Grammar) -> str | None:
    # "fifteen twenty minutes" is a rough range.
    return None if found.precedes(g.counted) else _digits(found.match[0], g)


def _date(found: Found, g: Grammar) -> str | None:
    day, dated = found.get("day"), found.precedes(r"#(?:19|20)\d*")
    doubtful = re.fullmatch(g.doubtful_months, found.get("month")) or (day[0] == "#" and int(day[1:]) < 10)
    if found.precedes(g.counted) or (doubtful and not (dated or found.alone or found.follows(g.before_date))):
        return None
    suffix = g.ordinal_suffix(int(day[1:]), found.clause.tokens[found.end - 1].last) if day[0] == "@" else ""
    return found.match[0].replace(day, day[1:] + suffix)


def _day(found: Found, g: Grammar) -> str | None:
    day = found.get("day")
    if day[0] == "@":
        if found.precedes(g.doubtful_months):  # "the first may be"
            return None
        return day[1:] + (g.ordinal_suffix(int(day[1:]), found.clause.tokens[found.start].last) * (g.code != "es"))
    return None if g.ordinal_days or found.is_article else day[1:]


def _fraction(found: Found, g: Grammar) -> str | None:
    whole, above, below = found.get("whole")[1:], found.get("above"), found.get("below")
    if whole and not above and g.conjunction not in found.match[0].split():
        whole, above = "", f"#{whole}"
    if below[0] == "@" and (not above or int(below[1:]) < 3 or g.ordinal_days):
        # In "one tenth" the ordinal is a denominator, which stays a word like its numerator.
        return "" if above in ("#1", g.article) and above and not whole and int(below[1:]) > 2 else None
    measure = found.start == 0 and found.clause.whole and found.precedes(f"{g.measures}|{g.everyday}")
    if (found.alone and (above or whole or g.lone_ordinals)) or (measure and (whole or (above and below[0] == "/"))):
        return f"{'-' * bool(found.get('minus'))}{whole} {above[1:] or 1}/{below[1:]}".replace("- ", "-").strip()
    return "" if not whole and not found.get("minus") and int(above[1:] or 1) < 10 else None


def _amount(found: Found, g: Grammar) -> str | None:
    get, whole, scale = found.get, _digits(found.get("whole"), g), found.get("scale")
    if get("minus") and found.start and not found.follows(g.before_minus):
        return None
    exact = get("percent") or get("currency")
    decimals = _digits(get("decimals"), g) or ("5" if get("half") else "")
    if get("half") and not (exact or scale):
        return None
    if not (whole or decimals) or (get("point") and not _is_decimal(found, g, whole, decimals)):
        return None
    if not (decimals or exact or get("minus")) and _stays_in_words(found, g, int(whole)):
        return None

    if get("cents"):
        decimals = get("cents")[1:].zfill(2)
    number = whole or "0" * bool(exact or scale)
    if len(whole) > 3 and (exact or int(whole) not in _YEARS):
        number = f"{int(whole):,}".replace(",", g.thousands)
    number += decimals and ("." if get("point") == "punto" else g.decimal) + decimals
    sign = "%" if get("percent") else _currency_sign(found, g)
    if get("cent") and found.alone and not decimals and not scale and int(whole) < 100:
        return _with_sign("", f"0{g.decimal}{whole:0>2}", "", _usual_sign(get("cent"), g), g)
    if sign and found.style.signs and (g.signs_first or not scale):
        return _with_sign("-" * bool(get("minus")), number, found.clause.spelling(scale), sign, g)
    words = ("-" * bool(get("minus")) + number, found.clause.spelling(scale), exact or get("cent"))
    return " ".join(filter(None, words))


def _is_decimal(found: Found, g: Grammar, whole: str, decimals: str) -> bool:
    """Whether "point" is a decimal point, as it is not in "at one point two men" and "the point one makes"."""
    if found.alone or found.get("scale") or found.get("percent") or found.get("currency") or found.precedes(g.measures):
        return True
    return not (whole == "1" and found.follows("at|en")) if whole else len(found.get("decimals").split()) > 1


def _stays_in_words(found: Found, g: Grammar, value: int) -> bool:
    clause = found.clause
    if found.get("scale"):
        return found.is_article and not found.alone
    if value >= found.style.words_below:
        return False
    opens = found.start == 0 and clause.whole
    if opens and (found.get("cent") or found.precedes(f"{g.measures}|{g.everyday}", last=True)):
        return False  # a measure and nothing else
    in_series = any(
        all(clause.symbol(n)[:1] == "#" for n in range(found.start - k, found.start - k + 4)) for k in range(4)
    )
    opens_range = found.precedes(rf"(?:{g.until}) #\d+(?: (?:{g.point})(?: #\d+)+)? (?:{g.percent}|\w+illion\w*)")
    # Beside spelt letters it is part of a code: "h one n one".
    before = " ".join(clause.symbol(n) for n in range(found.start - 3, found.start))
    in_code = re.search(rf"(?:^| )(?:{g.letters})(?: \w| #\d)*$", before) or found.precedes(g.letters)
    return not (in_series or in_code or opens_range or (value != 1 and found.precedes(g.measures)))


def _currency_sign(found: Found, g: Grammar) -> str:
    if not found.get("currency"):
        return ""
    start = found.match.start("currency")
    return next(c.sign for c in g.currencies if re.compile(c.words).match(found.clause.text, start))


def _usual_sign(cents: str, g: Grammar) -> str:
    return "£" if cents.startswith("pen") else "$" if cents.startswith("centav") else g.currencies[0].sign


def _with_sign(minus: str, number: str, scale: str, sign: str, g: Grammar) -> str:
    amount = f"{number} {scale}".strip()
    if not g.signs_first:
        return f"{minus}{amount} {sign}"
    return f"{minus}{amount}%" if sign == "%" else f"{minus}{sign}{amount}"


def _ordinal(found: Found, g: Grammar) -> str | None:
    value = int(found.match[0][1:])
    if value < found.style.words_below and not (found.alone and g.lone_ordinals):
        return None
    return f"{value}{g.ordinal_suffix(value, found.clause.tokens[found.start].last)}"
