"""Routes: the valid ways to produce an assignment's answers."""

from contextvars import ContextVar
from typing import NamedTuple

from reference.rng.streams import GENERATORS

# Factors of a route's prior, relative to the default route.
_OTHER_GENERATOR_PRIOR = 0.4
_OPTION_PRIOR = 0.2


class Route(NamedTuple):
    """A generator, and the non-default options that a student takes at the solution's forks.

    A compiled assignment's route has a source's name as its generator, and states its description
    and prior. Those of any other route are derived.
    """

    generator: str
    options: frozenset[str] = frozenset()
    stated_description: str = ""
    stated_prior: float = 0

    @classmethod
    def from_name(cls, name: str) -> Route:
        """Parse a route name such as `r/noise-first`."""
        generator, *options = name.split("/")
        return cls(generator, frozenset(options))

    @property
    def name(self) -> str:
        """The generator and the sorted options, joined by slashes."""
        return "/".join([self.generator, *sorted(self.options)])

    @property
    def description(self) -> str:
        """The route as students read it: the seeding function, then the options."""
        if self.stated_description:
            return self.stated_description
        options = [option.replace("-", " ") for option in sorted(self.options)]
        return ", ".join([GENERATORS[self.generator].seeding_function, *options])

    @property
    def prior(self) -> float:
        """The route's frequency among students, relative to the default route."""
        if self.stated_prior:
            return self.stated_prior
        is_default = self.generator == DEFAULT_ROUTE.generator
        return (1 if is_default else _OTHER_GENERATOR_PRIOR) * _OPTION_PRIOR ** len(self.options)


DEFAULT_ROUTE = Route("r")

Fork = tuple[str, ...]  # The route options that are alternatives to the usual way.


class RouteChooser:
    """Takes a route's option at each fork that one step reaches.

    Attributes:
        forks: The forks reached so far.
        needs_forks: Whether forks have any use. If not, a method may skip a costly test for one.
    """

    def __init__(self, route: Route) -> None:
        self.needs_forks = True
        self.forks: set[Fork] = set()
        self._route = route

    @property
    def generator(self) -> str:
        """The name of the route's generator, a key of `GENERATORS`."""
        return self._route.generator

    def choose(self, usual: str, *others: str) -> str:
        """Record a fork, and return the route's option among `others`, or else `usual`."""
        self.forks.add(others)
        for option in others:
            if option in self._route.options:
                return option
        return usual


# The chooser of the step that is running, for methods that fork but take no `stream` argument.
ACTIVE_CHOOSER: ContextVar[RouteChooser] = ContextVar("ACTIVE_CHOOSER")
