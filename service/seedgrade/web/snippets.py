"""Builds the code snippets that show a student how to call the R and Python clients."""

import json
import keyword
import re
from collections.abc import Mapping, Sequence


def build_client_snippets(
    base_url: str,
    function_name: str,
    assignment_id: str,
    points: Mapping[str, float],
    seed_names: Sequence[str] = (),
) -> dict[str, str]:
    """Return a snippet for each language that calls `function_name` with two example parts.

    `points` has each part's points by id, and parts with points are preferred. The snippets refer
    to undefined variables instead of numbers, so running one unchanged cannot cost an attempt.
    `seed_names` are the seeds that the student must report.
    """
    part_ids = sorted(points, key=lambda part_id: points[part_id] == 0)[:2]
    quoted_id = json.dumps(assignment_id)
    if all(part_id.isidentifier() and not keyword.iskeyword(part_id) for part_id in part_ids):
        r_arguments = ", ".join(f"{part_id} = my_{part_id}" for part_id in part_ids)
        python_arguments = r_arguments.replace(" = ", "=")
    else:
        r_arguments = ", ".join(f"`{part_id}` = my_{part_id}" for part_id in part_ids)
        dict_items = ", ".join(f'"{part_id}": my_{part_id}' for part_id in part_ids)
        python_arguments = "{" + dict_items + "}"
    if seed_names:
        variables = {json.dumps(name): "my_seed_" + re.sub(r"\W", "_", name) for name in seed_names}
        r_items = ", ".join(f"{name} = {variable}" for name, variable in variables.items())
        python_items = ", ".join(f"{name}: {variable}" for name, variable in variables.items())
        r_arguments += f",\n       seeds = c({r_items})"
        python_arguments += f",\n       seeds={{{python_items}}}"
    return {
        "R": f'source("{base_url}/client.R")\n{function_name}({quoted_id}, {r_arguments})',
        "Python": (
            "from urllib.request import urlopen\n"
            f'exec(urlopen("{base_url}/client.py").read())\n'
            f"{function_name}({quoted_id}, {python_arguments})"
        ),
    }
