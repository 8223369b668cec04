from pydantic import Field

from gazetteer.core.settings.section import Section


class LineageSettings(Section):
    """Lineage"""

    lineage_poll_seconds: float = Field(30, gt=0, description="How often `serve` looks at followed logs, in seconds.")
    lineage_run_gap_minutes: float = Field(
        30, gt=0, description="In an access log without run ids, a pause of this many minutes ends a job's run."
    )
