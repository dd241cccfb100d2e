"""The token sequences that spell each level, and the probability of each level given those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from judgelab.sdk import InputError, quoted

Tokens = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Spellings:
    levels: Mapping[Tokens, str]

    @classmethod
    def of(cls, levels: Sequence[str], encode: Callable[[str], Tokens | None]) -> "Spellings":
        """`encode` gives None for text that the tokenizer cannot spell."""
        spelled: dict[Tokens, str] = {}
        for level in levels:
            variants = dict.fromkeys([level, level.lower(), level.capitalize()])
            sequences = [tokens for text in variants if (tokens := encode(text))]
            if not sequences or any(spelled.setdefault(each, level) != level for each in sequences):
                raise InputError(
                    f"the model's tokenizer cannot spell the level {quoted(level)} apart from "
                    "other text. Rename the level, or use another model."
                )
        return cls(spelled)

    def continuations(self) -> list[Tokens]:
        """The fewest starts of an answer whose forward passes give every spelling's tokens."""
        starts = {tokens[:-1] for tokens in self.levels}
        return sorted(each for each in starts if not any(_extends(o, each) for o in starts))

    def weights(self, probabilities: Mapping[Tokens, float]) -> dict[str, float]:
        """An answer that begins with "10" also begins with "1", and counts only as the former."""
        exclusive: dict[Tokens, float] = {}
        weights = dict.fromkeys(self.levels.values(), 0.0)
        for tokens in sorted(self.levels, key=len, reverse=True):
            longer = sum(share for other, share in exclusive.items() if _extends(other, tokens))
            exclusive[tokens] = max(0.0, probabilities[tokens] - longer)
            weights[self.levels[tokens]] += exclusive[tokens]
        return weights


def _extends(longer: Tokens, start: Tokens) -> bool:
    return len(longer) > len(start) and longer[: len(start)] == start
