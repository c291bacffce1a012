"""Creates new assignments from a template, and verifies assignments before they are published."""
