"""The seedgrade service: grading, courses, class files, HTTP and the command line."""
