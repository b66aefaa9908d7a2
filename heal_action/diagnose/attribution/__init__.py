"""What a failure is due to: the change and which line of it, an earlier commit, chance, or a file that git lacks.

Each answer comes from running a few tests again, and only after something has failed or a file is suspect. No rerun
writes to the working tree: earlier versions are tried in memory or in a copy. What cannot be shown excuses nothing.
"""
