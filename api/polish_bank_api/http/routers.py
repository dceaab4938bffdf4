"""A router that is made for one application, and so need not be copied for it."""

from litestar import Router


class OwnRouter(Router):
    def __deepcopy__(self, _: object) -> "OwnRouter":
        """Litestar copies a router each time that it is registered, which would double the time to start."""
        return self
