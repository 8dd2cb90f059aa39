"""The places where evaluations run: this thread, other threads, an event loop, an executor or a Dask cluster."""
