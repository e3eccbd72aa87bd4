"""Watching a policy play: replays, charts, the HTML report and notebook displays."""
