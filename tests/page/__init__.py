"""A package, so that its one browser can be closed before other tests run."""
