"""A run as one HTML file that opens offline. docs/reference/report.md describes it."""

from sims.report.page import write_report

__all__ = ["write_report"]
