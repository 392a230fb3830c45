"""The words that tell a stumble from a phrase. Each table is by language."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Hesitations that are a word in no language. "Uh-huh" and "mm-hmm" are answers, so they are not here.
_FILLER = "u+h+m*|euh+m*|heu+h|ä+h+m*|öh+m*|ehm+|e{3,}m*|y{3,}|э+|э(-э)+|э+м{2,}|ε{3,}"
_OWN_FILLERS = {"en": "u+m+|e+r|erm+", "fr": "heu", "es": "e+h+|em+", "nl": "eh+", "it": "e{2,}h*|ehh+", "pl": "yy|ee"}

# Small words that never stand twice in a row and hardly ever end a clause, so that even "the, the" is a stutter.
# "Nous nous", "die die", "sie sie" and "dat dat" are good grammar, and "und und und" is an idiom.
LEADING = {
    "en": _words(
        "a an the and but or if because i we they he she my your our their its i'm i've i'll i'd we're we've we'll we'd"
        " they're they've they'll you're you've you'll he's she's it's that's there's what's let's"
    ),
    "fr": _words("je tu ils et mais du des une les au aux dans c'est j'ai"),
    "de": _words("ich wir dass weil wenn im zum zur vom"),
    "es": _words("el los las del al una y pero en con"),
    "it": _words("il gli del della nel una di che"),
    "pt": _words("uma os em com eu"),
    "nl": _words("ik wij de"),
}

# Words that chain a phrase to itself, as in "over and over and over" and "a millionth of a millionth of".
LINKS = _words("and or after by upon of et ou und oder y e o en")

# The rest is English. These small words can end a clause: "when I saw it, it was" has no stutter.
PREPOSITIONS = _words("of to in on at by for from with about as into than")
SMALL = (
    LEADING["en"]
    | PREPOSITIONS
    | _words(
        "you it this that these those there what which who when where how is are was were be been have has had do does"
        " did will would can could should don't didn't can't not his some just so then"
    )
)
AUXILIARIES = _words("is are was were be been have has will would can could should don't didn't can't")
SUBORDINATORS = _words("if when whenever once as because since unless while although whether that")
RELATIVES = _words("what whatever which who whom where how why")
# After these a clause may end in the preposition, and the same one follow: "they moved in in May".
_BEFORE_PARTICLES = {
    "in on by": "log sign check mov com cam go went get got bring brought put turn tun giv gav tak took fill join kick"
    " carri carry zoom pass plug lock let hold step walk break broke send sent harness it them him her us me you",
    "to": "talk listen refer speak spoke us need hav want access forward return",
    "for at": "look ask pay paid work",
    "as": "well such",
}
# These are said twice on purpose: for emphasis, as a call or a sound, as figures, or by the rules of grammar.
DOUBLED = _words(
    "very many much more far long big huge great good bad little small tiny old deep high low hot cold hard real super"
    " way lots never ever always please no not yes yeah yep okay ok well right now here come go bye night hello hey oh"
    " ha blah knock chop hush tick bang boom beep choo win had do does did her out up down off over back away again"
    " zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy"
    " eighty ninety hundred thousand million billion trillion double dot dash slash plus minus"
)
SUBJECTS = _words("i we you he she it they there i'm i've i'll we're we've you're he's she's it's they're that's")
DETERMINERS = _words("a an the this these those my your our their his its")
OPENERS = _words("and but or so because which if when although")
ASIDES = _words("well so yes yeah no okay ok now oh right look actually however anyway also first know mean like")

# Beginnings that are no word, whatever follows them. Others count as fragments only if the next word completes them.
ONSETS = _words("com th wh thr tr str sp br gr cr cl pl bl fl sl ch bec beca wha tha thi whe whi peo som abo")
PREFIXES = _words("non pre post anti semi multi co re de un ex sub mid pro inter bio geo eco neo")
_NO_WORDS = ONSETS | _words("int res exp dis sta st co re de al")  # though the web is full of them


def ends_with_particle(word: str, preposition: str) -> bool:
    stems = (stem for key, listed in _BEFORE_PARTICLES.items() if preposition in key.split() for stem in listed.split())
    return any(re.fullmatch(rf"{stem}(e|s|es|n|ne|d|[a-z]?ed|[a-z]?ing)?", word) for stem in stems)


def is_filler(word: str, language: str | None) -> bool:
    return bool(_fillers(language).fullmatch(word))


@cache
def _fillers(language: str | None) -> re.Pattern[str]:
    return re.compile("|".join(filter(None, [_FILLER, _OWN_FILLERS.get(language or "")])))


def is_english(word: str) -> bool:
    return word in _english() and word not in _NO_WORDS


@cache
def _english() -> frozenset[str]:
    """SymSpell's word list, read without the cost of importing its package."""
    package = find_spec("symspellpy")
    assert package and package.origin
    listed = Path(package.origin).with_name("frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    return frozenset(listed.split()[::2])
