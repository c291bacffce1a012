"""An autograder for Gradescope: `bundle` builds the zip, in which `supervisor` runs first."""
