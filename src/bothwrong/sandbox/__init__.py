"""The only place that runs mutants and written tests."""

from bothwrong.sandbox.access import Access
from bothwrong.sandbox.box import Sandbox
from bothwrong.sandbox.probing import probe
from bothwrong.sandbox.process import Exceeded, Limits, Process, Ran

__all__ = ["Access", "Exceeded", "Limits", "Process", "Ran", "Sandbox", "probe"]
