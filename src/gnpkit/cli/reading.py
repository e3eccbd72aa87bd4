"""Commands that read a policy: show, explain, replay, report, export and shrink."""
