"""Code that reads a dataset, in each tool that can."""

from gazetteer.data.profile.models import Snippet
from gazetteer.data.profile.recipe import Recipe


def snippets(recipe: Recipe) -> list[Snippet]:
    return []
