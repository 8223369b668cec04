from pydantic import Field

from gazetteer.core.settings.section import Section


class ContentSettings(Section):
    """Content analysis"""

    profile_exact_rows: int = Field(
        10_000_000,
        ge=1000,
        description="Distinct counts and keys are exact up to this many rows (fewer past 25 columns), then estimated.",
    )
    profile_sample_rows: int = Field(
        20_000,
        ge=100,
        le=1_000_000,
        description="Rows, drawn evenly from all that were read, that give quantiles and histograms.",
    )
