"""Files that do not compile: a search of small edits, ranked by how people slip and how the project reads."""
