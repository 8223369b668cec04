"""What a write of articles claims: sites. A site's scope holds its URLs and its outlets."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from gazetteer.core.db.database import among
from gazetteer.core.db.scoped_writes import claim, scoped_write
from gazetteer.news.db_schema import outlets


def claim_sites(
    connection: Connection, sites: Iterable[str] = (), outlet_ids: Iterable[int] = ()
) -> None:
    """These sites, and those of these outlets."""
    if scoped_write(connection):
        theirs = select(outlets.c.site).where(among(connection, outlets.c.id, outlet_ids))
        claim(connection, [f"site:{site}" for site in (*sites, *connection.scalars(theirs))])
