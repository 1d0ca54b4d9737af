"""beacof in a notebook. The HTML has no script, so it also shows where a notebook is only viewed."""

from sims.notebook.display import html_of
from sims.notebook.progress_bar import progress

__all__ = ["html_of", "progress"]
