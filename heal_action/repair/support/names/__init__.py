"""What several repairers of the names family share."""
