from support.providers import server

__all__ = ["server"]
