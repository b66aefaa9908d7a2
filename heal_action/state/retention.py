"""Removes old runs' folders. Their lines in the log stay."""

import re
import time
from contextlib import suppress

from heal_action.state.folder import State

DAY = 24 * 60 * 60
RETENTION_DAYS = 30
MAX_REMOVED_PER_RUN = 200


def prune(state: State) -> None:
    """On all but one run a day this costs one `stat`."""
    stamp, now = state.folder / "pruned", time.time()
    with suppress(OSError):
        if stamp.exists() and 0 <= now - stamp.stat().st_mtime < DAY:
            return
        import shutil

        oldest = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now - RETENTION_DAYS * DAY))
        expired = [
            folder
            for folder in state.run_folders()
            if folder.name < oldest and re.match(r"\d{8}-\d{6}-", folder.name)
            # A pending run's folder holds the only copy of the user's original bytes.
            if not (state.pending / folder.name).exists()
        ]
        for folder in expired[:MAX_REMOVED_PER_RUN]:
            shutil.rmtree(folder, ignore_errors=True)
        if len(expired) <= MAX_REMOVED_PER_RUN:
            stamp.touch()
