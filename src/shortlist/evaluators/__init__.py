"""Evaluators that a study file can name: a function in a Python file, or a command that prints JSON."""

from shortlist.evaluators.command import Command
from shortlist.evaluators.function import load_function

__all__ = ["Command", "load_function"]
