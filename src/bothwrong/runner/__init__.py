"""Runs unfinished jobs, for trials and exams alike: concurrency, retries and spend."""

from bothwrong.runner.estimate import Estimate, estimate
from bothwrong.runner.jobs import Job, Progress, StoredReplies, Watcher
from bothwrong.runner.runner import Runner

__all__ = ["Estimate", "Job", "Progress", "Runner", "StoredReplies", "Watcher", "estimate"]
