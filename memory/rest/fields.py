"""Types for the parameters and bodies of REST requests."""

from datetime import date
from typing import Annotated

from ninja import Path
from pydantic import BaseModel, ConfigDict, Field

Id = Annotated[int, Path(ge=1)]
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
RowId = Annotated[int, Field(ge=1, lt=2**63)]
Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2999, 12, 31))]


class Body(BaseModel):
    """A misspelt field is refused: a lost `scope` would publish what was meant to be private."""

    model_config = ConfigDict(extra="forbid")
