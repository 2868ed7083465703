"""Text, sheets and YAML: the containers in which users' data comes."""
