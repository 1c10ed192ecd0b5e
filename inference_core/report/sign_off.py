"""What the analyst adds to a finished report. Slicer's own process imports this: keep it light."""

import html
import re
from dataclasses import dataclass

TITLE = "Sex estimate from the mandible"


@dataclass(frozen=True)
class SignOff:
    case: str = ""
    analyst: str = ""
    confirmed: bool = False  # the segmentation, or a mesh's surface

    def fill_in(self, page: str) -> bytes:
        """Everything else on the page is escaped, so it cannot pass for a field."""
        texts = {
            "title": f"{TITLE}: {self.case}" if self.case else TITLE,
            "case": self.case or "Not given",
            "analyst": self.analyst or "Not given",
            "confirmed": "Confirmed by the analyst" if self.confirmed else "Not confirmed by the analyst",
        }
        field = r'(<\w+ data-field="(\w+)">)[^<]*'
        page = re.sub(field, lambda found: found[1] + html.escape(texts[found[2]]), page)
        return page.encode(errors="backslashreplace")
