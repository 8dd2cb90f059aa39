"""The HTTP service and its dashboard. A request carries only data: nothing in it is ever run."""
