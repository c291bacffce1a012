"""Access rules. `access_rules.py` in each interface's tests gives one for each endpoint."""

ADMIN = frozenset({"admin"})
STAFF = ADMIN | {"staff"}
STUDENT = frozenset({"student"})
MEMBERS = STAFF | STUDENT
SIGNED_IN = MEMBERS | {"outsider"}
ANYBODY = SIGNED_IN | {"nobody"}


class AccessRule:
    """`request` holds httpx's arguments, and `path` stands in for the route's own."""

    def __init__(self, allowed, path=None, **request):
        self.allowed = allowed
        self.path = path
        self.request = request
