from gazetteer.core.component import Component
from gazetteer.core.workers.background_jobs import BackgroundJob
from gazetteer.data.catalog.inventory import totals
from gazetteer.data.clusters.footer_survey import SURVEY
from gazetteer.data.clusters.merged_profile import PROFILE
from gazetteer.data.scan import scheduled_scans
from gazetteer.data.scan.analysis_steps import ANALYSE, UNPACK
from gazetteer.data.scan.garbage_collection import collect_garbage
from gazetteer.data.scan.watched_sources import watch_sources

COMPONENT = Component(
    steps=[UNPACK, ANALYSE, SURVEY, PROFILE],
    jobs=[
        BackgroundJob("rescan sources", scheduled_scans.rescan_due, 1),
        BackgroundJob("watch sources", watch_sources, 1),
        BackgroundJob("analyse", scheduled_scans.analyse_backlog, 1),
        BackgroundJob("analyse important datasets", scheduled_scans.analyse_important, 1),
        BackgroundJob("collect garbage", collect_garbage, 600),
    ],
    totals=totals,
)
