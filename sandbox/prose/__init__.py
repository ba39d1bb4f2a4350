"""Finds paraphrased leaks: a model says what it saw and quotes it, and the quotes are checked."""

from sandbox.prose.judge import ModelJudge

__all__ = ["ModelJudge"]
