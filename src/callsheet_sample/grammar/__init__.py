"""The default brain: a sentence grammar, with a keyword fallback and a short memory."""

from callsheet_sample.grammar.brain import grammar_brain

__all__ = ["grammar_brain"]
