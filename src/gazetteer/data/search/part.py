from gazetteer.core.part import Part
from gazetteer.data.search.index import INDEX

PART = Part(indexes=[INDEX])
