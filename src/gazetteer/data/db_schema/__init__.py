"""The data half's tables."""

#: The search index over `datasets`. Whoever changes something searchable enqueues the dataset's id
#: under this name.
DATASET_INDEX = "datasets"
