"""Where datasets come from, learnt from what pipelines write."""
