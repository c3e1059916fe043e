"""The matching networks and their trainer. Only this package imports torch, and only once training starts."""

from answerpick.neural.api import train
from answerpick.neural.presets import PRESETS, Recipe

__all__ = ["PRESETS", "Recipe", "train"]
