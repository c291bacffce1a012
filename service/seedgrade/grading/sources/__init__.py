"""Sources of answer keys and slip results, behind the one protocol that the grader uses."""
