"""How much text one id can stand for, which tells that a long text is over a limit unread."""

from tokenloom import definition as steps
from tokenloom.definition import BPE, Definition, Pattern, TokenKind
from tokenloom.engine.patterns import search_for
from tokenloom.engine.patterns.automaton import DEAD, START
from tokenloom.kernels.tokens import Tokens


def longest_span(definition: Definition, tokens: Tokens) -> int | None:
    """In bytes. None unless it is sure that no step shrinks text and that none is unknown."""
    model, added = definition.model, definition.added_tokens
    if not isinstance(model, BPE) or model.prefix or model.suffix or definition.cleanup:
        return None
    if any(token.lstrip or token.rstrip for token in added):
        return None
    if not all(map(_keeps_all, (*definition.normalizers, *definition.splitters))):
        return None
    if not (model.byte_level or model.byte_fallback):
        return None
    names = (bytes([byte]) if model.byte_level else b"<0x%02X>" % byte for byte in range(256))
    usable = (TokenKind.NORMAL,) if model.byte_level else (TokenKind.NORMAL, TokenKind.BYTE)
    hidden = {token.id for token in added}
    for token in map(tokens.find, names):
        if token is None or token in hidden or model.vocabulary.kinds[token] not in usable:
            return None
    # A normalized token is found in its normalized form, whose size is not known here.
    if definition.normalizers and any(token.normalized and not token.verbatim for token in added):
        return None
    return max([tokens.longest, *(len(t.content.encode(errors="replace")) for t in added)])


def _keeps_all(step: object) -> bool:
    match step:
        case steps.Prepend() | steps.PrefixSpace() | steps.Digits() | steps.FixedLength():
            return True
        case steps.Replace(str(old), new):
            return len(new.encode()) >= len(old.encode())
        case steps.SentencePieceNormalizer():
            return not (step.charsmap or step.remove_extra_whitespaces)
        case steps.Metaspace():
            return bool(step.replacement)
        case steps.Split():
            return step.behavior != "removed" or (step.invert and _matches_anywhere(step.pattern))
        case _:
            return False


def _matches_anywhere(pattern: Pattern) -> bool:
    """Whether every scan that reads a character ends in a match, so that no text lies between."""
    search = search_for(pattern)
    if not (automaton := search.automaton) or search.may_be_empty:
        return False
    ends = 1 << automaton.end | 1 << automaton.barrier
    # The states that a scan can be in before it has a match.
    unmatched = list(set(automaton.moves[START][: automaton.end]))
    for state in unmatched:
        if state == DEAD or ends & ~automaton.accepts[state]:
            return False
        for symbol, target in enumerate(automaton.moves[state][: automaton.end]):
            if not automaton.accepts[state] >> symbol & 1 and target not in unmatched:
                unmatched.append(target)
    return True
