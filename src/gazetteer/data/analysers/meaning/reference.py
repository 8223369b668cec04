"""Sets of known labels. Each loads on first use, since every worker pays for it."""

import gettext
import gzip
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from gazetteer.core.words import fold

LISTS = Path(__file__).parent / "lists"
_COUNTRY_NAME_LANGUAGES = ("de", "es", "fr", "it", "nl", "pl", "pt")


def label(value: str) -> str:
    """The form in which values are compared."""
    return fold(value).strip()


@cache
def packaged(name: str) -> frozenset[str]:
    return frozenset(gzip.decompress((LISTS / f"{name}.txt.gz").read_bytes()).decode().split("\n"))


@cache
def country_names() -> frozenset[str]:
    import pycountry

    fields = ("name", "common_name", "official_name")
    names = [name for country in pycountry.countries for field, name in country if field in fields]
    names += [name.partition(",")[0] for name in names]
    for language in _COUNTRY_NAME_LANGUAGES:
        translate = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True).gettext
        names += [translate(country.name) for country in pycountry.countries]
    return _labels([*names, "USA", "UK", "US", "Russia", "Turkey"])


@cache
def country_codes() -> frozenset[str]:
    import pycountry

    return frozenset(code for country in pycountry.countries for code in (country.alpha_2, country.alpha_3))


@cache
def region_names() -> frozenset[str]:
    import pycountry

    return _labels(region.name.partition(" [")[0] for region in pycountry.subdivisions)


@cache
def region_codes() -> frozenset[str]:
    """ISO 3166-2, and without the country where people write them so."""
    import pycountry

    codes = [region.code for region in pycountry.subdivisions]
    return frozenset(codes + [code[3:] for code in codes if code[:2] in ("US", "CA", "AU", "BR")])


@cache
def currency_names() -> frozenset[str]:
    import pycountry

    return _labels(currency.name for currency in pycountry.currencies)


@cache
def currency_codes() -> frozenset[str]:
    import pycountry

    return frozenset(currency.alpha_3 for currency in pycountry.currencies)


@cache
def language_names() -> frozenset[str]:
    return _labels(name.partition(" (")[0] for _, _, name in _major_languages())


@cache
def language_codes() -> frozenset[str]:
    return frozenset(code for two, three, _ in _major_languages() for code in (two, three))


def _major_languages() -> list[tuple[str, str, str]]:
    """The names and codes of the other 7,700 would match almost any word."""
    import pycountry

    return [(each.alpha_2, each.alpha_3, each.name) for each in pycountry.languages if "alpha_2" in dict(each)]


def _labels(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(str.strip, fold("\n".join(names)).split("\n")))
