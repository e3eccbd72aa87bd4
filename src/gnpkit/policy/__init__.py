"""What users keep: a policy, its agents, its file, its text and its exports."""
