"""Labelled trials: items to jobs, and replies to outcomes. No model decides what is right."""

from bothwrong.trial.items import Item, Items
from bothwrong.trial.plan import KIND, Trial

__all__ = ["KIND", "Item", "Items", "Trial"]
