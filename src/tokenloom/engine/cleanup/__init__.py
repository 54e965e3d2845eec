"""The whole-text steps that `Definition.cleanup` names."""

from tokenloom.errors import DefinitionError
from tokenloom.kernels.normalizers.cleanup import Cleanup, TextRepair


def build_cleanup(name: str) -> Cleanup:
    if name == "clip":
        from tokenloom.engine.cleanup import marks, repair

        return TextRepair(repair.repair_text, repair.load_clues, repair.find_escape, marks.compose)
    if name == "clip-instant":
        from tokenloom.engine.cleanup.markers import INSTANT_MARKERS, break_swallowed_markers

        return Cleanup(lambda text: break_swallowed_markers(text, INSTANT_MARKERS), trigger="<")
    if name == "bpe-tokenizer":
        from tokenloom.engine.cleanup.sentences import mark_text

        return Cleanup(mark_text)
    if name == "unicode-9":
        from tokenloom.engine.cleanup.newer import refuse_newer

        return Cleanup(refuse_newer)
    raise DefinitionError(f"there is no cleanup named {name!r}")
