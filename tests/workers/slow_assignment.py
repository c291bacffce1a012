"""An assignment whose solution misbehaves when a slip sets `bound` to 2."""

SOURCE = '''
import os
import signal
import time

from reference import Assignment, Normal, Number

homework = Assignment("Slow", seeds={"sample": 1}, settings={"bound": 4.0})


@homework.data(seed="sample")
def sample(stream, bound):
    if bound == 2:
        MISBEHAVIOUR
    (x,) = stream.in_any_order(x=Normal(20, mean=50))
    return x * bound


@homework.part("a", Number())
def largest(sample):
    """The largest draw."""
    return sample.max()


@homework.part("b", Number())
def smallest(sample):
    """The smallest draw."""
    return sample.min()
'''

LOOP = "while True: pass"
SLEEP = "time.sleep(3600)"
ALLOCATE = "bytearray(8 * 1024**3)"
CRASH = "os.kill(os.getpid(), signal.SIGKILL)"


def write_slow_assignment(directory, misbehaviour):
    """Write the assignment `slow` in `directory`."""
    (directory / "slow").mkdir(parents=True)
    (directory / "slow/assignment.py").write_text(SOURCE.replace("MISBEHAVIOUR", misbehaviour))
    (directory / "slow/handout.md").write_text("Set the seed to {{ seeds.sample }}.\n")
