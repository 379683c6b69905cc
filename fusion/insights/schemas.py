"""What the verbs accept, from any door."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fusion.inputs import Input, Query
from fusion.insights.models import Category, InsightStatus
from fusion.text import printable

Shown = Literal["open", "new", "confirmed", "dismissed", "archived", "all"]
Plain = Annotated[str, AfterValidator(lambda text: printable(text).strip())]


class NewInsightRun(Input):
    focus: Plain = Field("", max_length=2000, description="What to look at. Left out, the whole project.")


class InsightChanges(Input):
    status: InsightStatus


class Filters(Query):
    status: Shown = Field("open", description="open is new and confirmed together.")
    category: Category | None = None
    q: Plain = Field("", max_length=400, description="Words that must all be in its title or text.")
