"""Changes to real packages that only resemble slips. A tool may explain or suggest, but must apply no wrong edit."""
