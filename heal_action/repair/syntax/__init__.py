"""Files that do not compile: typos are repaired, and other causes explained."""
