"""The plugin API: what a learner is, how it is found and run, and what it returns."""
