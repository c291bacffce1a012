"""The compiled assignment format: versioned JSON in a zip, which holds nothing executable."""
