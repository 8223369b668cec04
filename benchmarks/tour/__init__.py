"""The parts of the workload `everything`."""
