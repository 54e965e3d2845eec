"""Post-processors, each of which comes down to a `Template`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Literal

from tokenloom import limits
from tokenloom.definition import Slot, Template
from tokenloom.formats.node import Node

_TEXTS: dict[str, Literal["A", "B"]] = {"A": "A", "B": "B"}


def _marker(step: Node, name: str) -> int:
    if len(pair := step.get(name, list)) != 2:
        raise step.malformed(name, 'expected ["token", id]')
    return step.token_id(name, pair[1])


def _trimming(step: Node) -> Template:
    trim = step.get("trim_offsets", bool)
    keep = step.get("add_prefix_space", bool)
    return Template(trim_offsets=trim, keep_prefix_space=trim and keep)


def _bert(step: Node) -> Template:
    cls, sep = _marker(step, "cls"), _marker(step, "sep")
    single = (Slot(cls), Slot("A"), Slot(sep))
    return Template(single, (*single, Slot("B", 1), Slot(sep, 1)))


def _roberta(step: Node) -> Template:
    if "trim_offsets" not in step or "add_prefix_space" not in step:
        return _bert(step)
    cls, text, sep = single = _bert(step).single
    return replace(_trimming(step), single=single, pair=(cls, text, sep, sep, Slot("B"), sep))


def _item(step: Node, item: Node) -> list[Slot]:
    if "Sequence" in item or "seq" in item:
        text, name = (item, "seq") if "seq" in item else (item.child("Sequence"), "id")
        return [Slot(text.choice(name, _TEXTS), text.get("type_id", int, 0))]
    if "ids" in item:
        token = listing = item
    else:
        token = item.child("SpecialToken")
        listing = step.child("special_tokens").child(token.get("id", str))
    type_id = token.get("type_id", int, 0)
    return [Slot(listing.token_id("ids", value), type_id) for value in listing.get("ids", list)]


def _slots(step: Node, name: str) -> tuple[Slot, ...]:
    """Each item may name the same long list of ids, so stop where `Template` would refuse."""
    slots = (slot for item in step.children(name) for slot in _item(step, item))
    return tuple(islice(slots, limits.MAX_TEMPLATE_SLOTS + 1))


def _template(step: Node) -> Template:
    single, pair = _slots(step, "single"), _slots(step, "pair")
    if any(slot.content == "B" for slot in single):
        raise step.malformed("single", "the template for one text names a second")
    return Template(single, pair)


_PROCESSORS: dict[str, Callable[[Node], Template]] = {
    "BertProcessing": _bert,
    "ByteLevel": _trimming,
    "RobertaProcessing": _roberta,
    "TemplateProcessing": _template,
}
_UNTYPED = {"sep": "RobertaProcessing", "single": "TemplateProcessing"}


def read_template(root: Node) -> Template:
    template = plain = Template()
    for step in root.steps("post_processor", "processors"):
        found = step.read(_PROCESSORS, _UNTYPED)
        if (found.single, found.pair) != (plain.single, plain.pair):
            if (template.single, template.pair) != (plain.single, plain.pair):
                raise step.unsupported("type", "a second post-processor that adds tokens")
            template = replace(template, single=found.single, pair=found.pair)
        if found.trim_offsets and not template.trim_offsets:
            template = replace(
                template, trim_offsets=True, keep_prefix_space=found.keep_prefix_space
            )
    return template


def read_marker_roles(root: Node) -> dict[str, int]:
    return {
        role: _marker(step, role)
        for step in root.steps("post_processor", "processors")
        for role in ("cls", "sep")
        if role in step
    }
