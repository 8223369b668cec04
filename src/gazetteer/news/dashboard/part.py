from gazetteer.core.part import Part

PART = Part()
