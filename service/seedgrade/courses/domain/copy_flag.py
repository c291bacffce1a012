"""The result of copy detection for one pair of students. The field names are stored JSON."""

from dataclasses import dataclass


@dataclass
class CopyFlag:
    """A student whose answers to `parts` come from a classmate's seeds.

    `chance` is an upper bound on the probability of such a match by chance anywhere in the class.
    `others_with_seeds` lists the other students who share the classmate's seeds, as those of a
    compiled assignment can. The answers fit each of them equally well. `slip` is empty if the
    answers match the classmate's answer key, and otherwise names the slip that gives them.
    """

    student: str
    name: str
    classmate: str
    classmate_name: str
    parts: list[str]
    chance: float
    others_with_seeds: list[str]
    slip: str = ""
