"""Studies on disk, in SQLite or PostgreSQL. This layer stores rows and knows nothing of what they mean."""

from shortlist.storage.address import shown
from shortlist.storage.catalog import StudyInfo, list_studies

__all__ = ["StudyInfo", "list_studies", "shown"]
